import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Records with a payload of 1 KB cross one keyed hop. It is a byte[], which Flink copies faster than a String. */
final class LargeTuples {
    static final int KEYS = 1000, PAYLOAD_BYTES = 1024;

    /** Checksum: the sum of each running count and the byte of the payload that it points to. */
    static void run(StreamExecutionEnvironment env, long tuples) throws Exception {
        Meter.total = tuples;
        byte[][] byKey = new byte[KEYS][PAYLOAD_BYTES];
        for (int key = 0; key < KEYS; key++) {
            for (int place = 0; place < PAYLOAD_BYTES; place++) byKey[key][place] = (byte) ((31 * key + 7 * place) % 127);
        }
        env.fromSequence(0, tuples - 1)
            .map(i -> Tuple2.of((int) (i % KEYS), byKey[(int) (i % KEYS)]),
                Types.<Tuple2<Integer, byte[]>>TUPLE(Types.INT, Types.PRIMITIVE_ARRAY(Types.BYTE)))
            .keyBy(t -> t.f0, Types.INT)
            .map(new Count())
            .sinkTo(new FlinkBench.Discard<>(term -> term, true));
        env.execute();
        Meter.report("large", "");
    }

    static class Count extends RichMapFunction<Tuple2<Integer, byte[]>, Long> {
        private transient ValueState<long[]> state;

        @Override public void open(OpenContext c) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("count", long[].class));
        }

        @Override public Long map(Tuple2<Integer, byte[]> t) throws Exception {
            long[] n = state.value();
            if (n == null) state.update(n = new long[1]);
            long count = ++n[0];
            return count + t.f1[(int) (count % PAYLOAD_BYTES)];
        }
    }
}
