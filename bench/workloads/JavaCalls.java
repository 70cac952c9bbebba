// SPDX-License-Identifier: MIT
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import threadbox.Action;
import threadbox.Policy;
import threadbox.Scope;
import threadbox.Threadbox;

/** A scope and a confined call in Java, beside a bare thread. */
@SuppressWarnings("try")
public final class JavaCalls {
    private static boolean quick;

    private JavaCalls() { }

    /** The first two thirds of the batches let the compiler finish. */
    private static void report(String name, int size, Action<Exception> work) throws Exception {
        long[] costs = new long[quick ? 1 : 300];
        for (int batch = 0; batch < costs.length; batch++) {
            long start = System.nanoTime();
            for (int i = 0; i < size; i++) {
                work.run();
            }
            costs[batch] = (System.nanoTime() - start) / size;
        }
        long[] warm = Arrays.copyOfRange(costs, costs.length * 2 / 3, costs.length);
        Arrays.sort(warm);
        System.out.println(name + " " + warm[warm.length / 2]);
    }

    private static void expectWritable(Path file, boolean expected) {
        boolean writable = true;
        try {
            new FileOutputStream(file.toFile()).close();
        } catch (IOException refused) {
            writable = false;
        }
        if (writable != expected) {
            throw new IllegalStateException("the figures would be void: writable is " + writable);
        }
    }

    public static void main(String[] arguments) throws Exception {
        quick = Arrays.asList(arguments).contains("--quick");
        Path file = Files.createTempFile("bench", null);
        try (Policy policy = Policy.builder("rpath").onViolation(Policy.OnViolation.DENY).build()) {
            Threadbox.run(policy, () -> expectWritable(file, false));
            report("thread", 4, () -> {
                Thread thread = new Thread(() -> { });
                thread.start();
                thread.join();
            });
            report("call", 4, () -> Threadbox.run(policy, () -> { }));
            Threadbox.confine(policy, () -> expectWritable(file, false));
            report("confine", 48, () -> Threadbox.confine(policy, () -> { }));
            if (Threadbox.backend().equals("lsm")) {
                try (Scope scope = Threadbox.scope(policy)) {
                    expectWritable(file, false);
                }
                report("scope", 48, () -> Threadbox.scope(policy).close());
            }
        }
        expectWritable(file, true);
        Files.delete(file);
    }
}
