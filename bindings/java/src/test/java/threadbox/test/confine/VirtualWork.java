// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

/** Confines work on virtual threads, which change carriers whenever they sleep. */
final class VirtualWork {
    private VirtualWork() { }

    public static void main(String[] args) throws Exception {
        ExecutorService plain = (ExecutorService)
            Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        ExecutorService following = Threadbox.following(plain);
        Policy a = Probe.policy("a");
        Policy b = Probe.policy("b");
        List<Future<String>> results = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            results.add(Threadbox.confine(a, () -> following.submit(VirtualWork::probe)));
            results.add(plain.submit(() -> Threadbox.confine(b, VirtualWork::probe)));
            results.add(plain.submit(VirtualWork::probe));
        }
        for (int i = 0; i < results.size(); i++) {
            assertEquals(List.of("aa", "bb", "abcabc").get(i % 3), results.get(i).get());
        }
        Support.assertFails(Support.ENOTSUP, "following",
            () -> Threadbox.confine(a, VirtualWork::startOne));
        Probe.assertNoThreadIsConfined();
        System.out.println("done");
    }

    private static String probe() throws InterruptedException {
        String before = Probe.readable();
        Thread.sleep(20);
        return before + Probe.readable();
    }

    private static void startOne() throws Exception {
        Runnable job = Probe::readable;
        try {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, job);
        } catch (InvocationTargetException wrapper) {
            throw (Exception) wrapper.getCause();
        }
    }
}
