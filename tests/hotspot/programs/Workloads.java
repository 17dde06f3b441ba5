import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Ordinary ways to use or leak memory. Runs each argument in turn, and prints "finished" or "caught" for it.
 *
 * <pre>
 * arrays, linked, map, hashed, hashset, strings, buffers, threads
 *             leak those for ever. With :N, N threads do so at once
 * steady:N    keeps N MiB of arrays, and makes 100 MiB of garbage
 * cache:N     keeps a map of about N MiB, and replaces each entry three times
 * garbage:N   makes N MiB of small objects, and keeps none
 * large:N     uses an array of N MiB, three times over
 * direct:N    uses N direct buffers of 1 MiB, one at a time
 * hashes:N    hashes N million objects that die young
 * handler:N   leaks arrays of zeros. To handle the error it takes N MiB more, and writes the arrays
 * </pre>
 */
public class Workloads {
    static final int MIB = 1 << 20;
    static volatile Object sink;
    static volatile boolean isFull;

    static List<byte[]> hold(int mib) {
        List<byte[]> blocks = new ArrayList<>();
        for (long i = 0; i < mib * 64L && !isFull; i++) blocks.add(new byte[16368]);
        return blocks;
    }

    static void leak(String kind) throws InterruptedException {
        switch (kind) {
            case "arrays" -> hold(Integer.MAX_VALUE);
            case "linked" -> {
                for (List<Integer> list = new LinkedList<>(); !isFull; ) list.add(list.size());
            }
            case "map" -> {
                for (Map<Integer, Long> map = new HashMap<>(); !isFull; ) map.put(map.size(), (long) map.size());
            }
            case "hashed" -> {
                for (List<Object[]> all = new ArrayList<>(); !isFull; ) {
                    Object[] some = new Object[1000];
                    for (int i = 0; i < some.length; i++) (some[i] = new Object()).hashCode();
                    all.add(some);
                }
            }
            case "hashset" -> {
                for (Set<Object> set = new HashSet<>(); !isFull; ) set.add(new Object());
            }
            case "strings" -> {
                for (List<String> lines = new ArrayList<>(); !isFull; ) lines.add("line number " + lines.size());
            }
            case "buffers" -> {
                for (List<ByteBuffer> all = new ArrayList<>(); !isFull; ) all.add(ByteBuffer.allocateDirect(MIB / 4));
            }
            case "threads" -> leakThreads();
            default -> throw new IllegalArgumentException(kind);
        }
    }

    static void leakThreads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        try {
            while (!isFull) {
                Thread thread = new Thread(() -> {
                    while (!isFull) LockSupport.park();
                });
                threads.add(thread);
                thread.start();
            }
        } finally {
            isFull = true;
            for (int i = 0; i < threads.size(); i++) LockSupport.unpark(threads.get(i));
            for (int i = 0; i < threads.size(); i++) threads.get(i).join();
        }
    }

    static void leakAtOnce(String kind, int count) throws InterruptedException {
        Thread[] threads = new Thread[count];
        // They wait until all have started, as that takes memory too.
        synchronized (threads) {
            for (int i = 0; i < count; i++) {
                threads[i] = new Thread(() -> {
                    synchronized (threads) {}
                    run(kind, 0);
                });
                threads[i].start();
            }
        }
        for (Thread thread : threads) thread.join();
    }

    static void handleWithoutFreeing(int mib) {
        List<byte[]> leaked = new LinkedList<>();
        try {
            while (true) leaked.add(new byte[16368]);
        } catch (OutOfMemoryError full) {
            sink = hold(mib);
            for (byte[] array : leaked) Arrays.fill(array, (byte) 1);
        }
    }

    static void cache(int mib) {
        Map<Integer, byte[]> entries = new HashMap<>();
        int count = mib * 1024;
        for (long i = 0; i < 4L * count; i++) entries.put((int) (i * 7919 % count), new byte[950]);
        sink = entries;
    }

    static void run(String kind, int size) {
        try {
            switch (kind) {
                case "steady" -> {
                    List<byte[]> live = hold(size);
                    for (int i = 0; i < 100; i++) sink = hold(1);
                    sink = live;
                }
                case "cache" -> cache(size);
                case "handler" -> handleWithoutFreeing(size);
                case "garbage" -> {
                    Object[] recent = new Object[1024];
                    for (long i = 0; i < size * (MIB / 64L); i++) recent[(int) i & 1023] = new byte[48];
                }
                case "large" -> {
                    for (int i = 0; i < 3; i++) {
                        sink = new byte[size * MIB];
                        for (int j = 0; j < 30; j++) hold(1);
                        sink = null;
                    }
                }
                case "direct" -> {
                    for (int i = 0; i < size; i++) sink = ByteBuffer.allocateDirect(MIB);
                }
                case "hashes" -> {
                    for (int i = 0; i < size * 1_000_000; i++) new Object().hashCode();
                }
                default -> {
                    if (size == 0) leak(kind);
                    else leakAtOnce(kind, size);
                }
            }
        } catch (OutOfMemoryError full) {
            isFull = true;
        } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    public static void main(String[] arguments) {
        for (String argument : arguments) {
            String[] words = argument.split(":");
            isFull = false;
            run(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
            sink = null;
            System.out.println(isFull ? "caught" : "finished");
        }
    }
}
