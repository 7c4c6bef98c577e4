import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** A word count that combines before the shuffle. It has the checksum of the plain one. */
final class CombinedCount {
    static void run(StreamExecutionEnvironment env, String[] lines, long passes, long holdMillis) throws Exception {
        FlinkBench.words(env, lines, passes)
            .transform("combine", Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG), new Combine(holdMillis))
            .keyBy(t -> t.f0, Types.STRING)
            .map(new Merge())
            .sinkTo(new FlinkBench.Discard<>(term -> term, false));
        env.execute();
        Meter.report("combined", "");
    }

    /** The DataStream API has no combiner. This is chained to the source, as Flink SQL's local aggregation is. */
    static class Combine extends AbstractStreamOperator<Tuple2<String, Long>>
            implements OneInputStreamOperator<String, Tuple2<String, Long>>, BoundedOneInput {
        private static final int MAX_KEYS = 1 << 16; // as in Bora
        private final long holdMillis;
        private transient Map<String, long[]> counts;
        private long words;

        Combine(long holdMillis) { this.holdMillis = holdMillis; }

        @Override public void open() {
            counts = new HashMap<>();
            getProcessingTimeService().scheduleWithFixedDelay(time -> flush(), holdMillis, holdMillis);
        }

        @Override public void processElement(StreamRecord<String> word) {
            if (++words % Meter.STEP == 0) Meter.progress(Meter.STEP);
            long[] n = counts.get(word.getValue());
            if (n == null) counts.put(word.getValue(), n = new long[1]);
            n[0]++;
            if (counts.size() == MAX_KEYS) flush();
        }

        @Override public void prepareSnapshotPreBarrier(long checkpoint) { flush(); }

        @Override public void endInput() {
            flush();
            Meter.progress(words % Meter.STEP);
        }

        private void flush() {
            var partial = new StreamRecord<>(new Tuple2<String, Long>());
            counts.forEach((word, n) -> {
                partial.getValue().setFields(word, n[0]);
                output.collect(partial);
            });
            counts.clear();
        }
    }

    /** Gives the sum of the running counts that a partial count stands for. */
    static class Merge extends RichMapFunction<Tuple2<String, Long>, Long> {
        private transient ValueState<long[]> state;

        @Override public void open(OpenContext c) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("count", long[].class));
        }

        @Override public Long map(Tuple2<String, Long> partial) throws Exception {
            long[] n = state.value();
            if (n == null) state.update(n = new long[1]);
            long before = n[0], more = partial.f1;
            n[0] += more;
            return before * more + more * (more + 1) / 2;
        }
    }
}
