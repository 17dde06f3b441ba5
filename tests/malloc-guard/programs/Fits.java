// Keeps 100 MiB in a heap that reserves far more, while 50 threads with large stacks wait.

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Fits {
    public static void main(String[] arguments) {
        CountDownLatch done = new CountDownLatch(1);
        for (int count = 0; count < 50; count++) {
            new Thread(null, () -> {
                try {
                    done.await();
                } catch (InterruptedException ignored) {
                    Thread.currentThread().interrupt();
                }
            }, "waiting", 16 << 20).start();
        }
        List<byte[]> kept = new ArrayList<>();
        while (kept.size() < 1600) {
            kept.add(new byte[65536]);
        }
        done.countDown();
        System.out.println(kept.size());
    }
}
