import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * Runs a program that others wrote, and prints "finished" if its result is right.
 *
 * <pre>
 * javac:MODULE  compiles one of OpenJDK's modules
 * h2:N          fills, indexes, updates and sums a table of about N MiB in memory
 * </pre>
 */
public class Programs {
    static boolean compile(String module) throws Exception {
        Path sources = Path.of("target/examples/openjdk-source/src", module, "share/classes");
        Stream<String> options = Stream.of("-nowarn", "-XDsuppressNotes", "-XDignore.symbol.file", "-proc:none",
                "--patch-module", module + "=" + sources, "-d", Files.createTempDirectory("classes").toString());
        Stream<String> files = Files.walk(sources).map(Path::toString).filter(name -> name.endsWith(".java"));
        return ToolProvider.getSystemJavaCompiler().run(null, null, null, Stream.concat(options, files).toArray(String[]::new)) == 0;
    }

    static boolean query(long rows) throws Exception {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:"); Statement sql = connection.createStatement()) {
            sql.execute("CREATE TABLE orders (id BIGINT PRIMARY KEY, customer INT, amount BIGINT, note VARCHAR)");
            sql.execute("CREATE INDEX ON orders (customer)");
            for (long first = 1; first <= rows; first += 1000) {
                String range = first + ", " + Math.min(first + 999, rows);
                sql.execute("INSERT INTO orders SELECT X, MOD(X, 997), 1, RPAD(X, 3900) FROM SYSTEM_RANGE(" + range + ")");
            }
            for (int customer = 0; customer < 997; customer++) sql.execute("UPDATE orders SET amount = 2 WHERE customer = " + customer);
            ResultSet total = sql.executeQuery("SELECT SUM(amount) FROM orders");
            return total.next() && total.getLong(1) == 2 * rows;
        }
    }

    public static void main(String[] arguments) throws Exception {
        String[] words = arguments[0].split(":");
        boolean isRight = switch (words[0]) {
            case "javac" -> compile(words[1]);
            case "h2" -> query(Long.parseLong(words[1]) * 256);
            default -> throw new IllegalArgumentException(arguments[0]);
        };
        System.out.println(isRight ? "finished" : "wrong");
    }
}
