import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * Runs a script whose statements each end a line with a semicolon. A SELECT prints a JSON object for each row. The last
 * line gives each job's rows and times, which leave out the start of the JVM and the cluster, and planning.
 */
final class FlinkSql {
    /** Each setting is KEY=VALUE. */
    static void run(Configuration config, Path script, List<String> settings) throws Exception {
        config.setString("parallelism.default", String.valueOf(FlinkBench.PARALLELISM));
        config.setString("table.local-time-zone", "UTC");
        for (String setting : settings) config.setString(setting.split("=", 2)[0], setting.split("=", 2)[1]);
        TableEnvironment tables = TableEnvironment.create(config);

        StringBuilder out = new StringBuilder();
        StringJoiner jobs = new StringJoiner(",", "[", "]");
        var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        for (String statement : Files.readString(script).split("(?m);\\s*$")) {
            if (statement.isBlank()) continue;
            TableResult result = tables.executeSql(statement);
            if (result.getJobClient().isEmpty()) continue;
            long start = System.nanoTime(), cpuBefore = system.getProcessCpuTime(), rows = 0;
            if (statement.matches("(?is)\\s*(--[^\\n]*\\n\\s*)*(INSERT|EXECUTE)\\b.*")) {
                result.await();
            } else {
                List<String> names = result.getResolvedSchema().getColumnNames();
                for (Iterator<Row> each = result.collect(); each.hasNext(); rows++) {
                    out.append(json(names, each.next())).append('\n');
                }
            }
            jobs.add("{\"rows\":" + rows + ",\"seconds\":" + (System.nanoTime() - start) / 1e9
                + ",\"cpu_seconds\":" + (system.getProcessCpuTime() - cpuBefore) / 1e9 + "}");
        }
        System.out.print(out);
        System.out.println("{\"jobs\":" + jobs + ",\"peak_rss_kb\":" + Meter.peakResidentKb() + "}");
    }

    /** As `bora sql` writes it, but for a `retract` that is false. */
    private static String json(List<String> names, Row row) {
        StringJoiner members = new StringJoiner(",", "{", "}");
        for (int i = 0; i < names.size(); i++) {
            Object value = row.getField(i);
            boolean isBare = value == null || value instanceof Number || value instanceof Boolean;
            members.add(quoted(names.get(i)) + ":" + (isBare ? value : quoted(value.toString())));
        }
        RowKind kind = row.getKind();
        if (kind == RowKind.UPDATE_BEFORE || kind == RowKind.DELETE) members.add("\"retract\":true");
        return members.toString();
    }

    private static String quoted(String text) {
        StringBuilder out = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c > '~' || c == '"' || c == '\\') out.append(String.format("\\u%04x", (int) c));
            else out.append(c);
        }
        return out.append('"').toString();
    }
}
