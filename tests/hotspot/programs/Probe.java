import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;

/**
 * Says "ready", and answers each line of its input. An answer ends with the line "end".
 *
 * <pre>
 * report              the MXBean's total and free bytes, its count, and Runtime's count
 * settings            what -XshowSettings:system would print now
 * fill BYTES THREADS  fills the heap with arrays of that size, and prints how many MiB they took
 * child               the line on huge pages in the status of a process that it starts
 * </pre>
 */
public class Probe {
    public static void main(String[] arguments) throws Exception {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready\nend");
        for (String line; (line = input.readLine()) != null; System.out.println("end")) {
            String[] words = line.split(" ");
            switch (words[0]) {
                case "report" -> System.out.println(system.getTotalMemorySize() + " " + system.getFreeMemorySize()
                        + " " + system.getAvailableProcessors() + " " + Runtime.getRuntime().availableProcessors());
                case "settings" -> showSettings();
                case "fill" -> System.out.println(fill(Integer.parseInt(words[1]), Integer.parseInt(words[2])));
                case "child" -> new ProcessBuilder("grep", "THP_enabled", "/proc/self/status").inheritIO().start().waitFor();
                default -> throw new IllegalArgumentException(line);
            }
        }
    }

    /** The method that the launcher calls for the option. */
    private static void showSettings() throws Exception {
        Method show = Class.forName("sun.launcher.LauncherHelper")
                .getDeclaredMethod("showSettings", boolean.class, String.class, long.class, long.class, long.class);
        show.setAccessible(true);
        show.invoke(null, false, "-XshowSettings:system", 0, 0, 0);
    }

    /** Each thread keeps a chain of arrays, and all stop at the first error. */
    private static long fill(int arrayBytes, int count) throws InterruptedException {
        Filler[] fillers = new Filler[count];
        Filler.isFull = false;
        for (int i = 0; i < count; i++) fillers[i] = new Filler(arrayBytes);
        synchronized (Filler.class) {
            for (Filler filler : fillers) filler.start();
        }
        long bytes = 0;
        for (Filler filler : fillers) {
            filler.join();
            bytes += filler.bytes;
        }
        return bytes >> 20;
    }

    private static final class Filler extends Thread {
        static volatile boolean isFull;
        final int arrayBytes;
        long bytes;

        Filler(int arrayBytes) { this.arrayBytes = arrayBytes; }

        @Override
        public void run() {
            // Waits until all have started, as that takes heap too.
            synchronized (Filler.class) {}
            try {
                for (Object[] kept = null; !isFull; bytes += arrayBytes) kept = new Object[] {kept, new byte[arrayBytes]};
            } catch (OutOfMemoryError full) {
                isFull = true;
            }
        }
    }
}
