// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import threadbox.Threadbox;

/** Uses the binding on a virtual thread. */
final class Virtual {
    private Virtual() { }

    public static void main(String[] args) throws Exception {
        FutureTask<String> task = new FutureTask<>(() -> {
            Support.assertFails(Support.ENOTSUP, "virtual thread", () -> Threadbox.permissions(""));
            Support.assertFails(Support.ENOTSUP, "virtual thread", () -> Threadbox.scope(""));
            assertEquals(Set.of("net"), Threadbox.call("net", Threadbox::current).get().promises());
            assertEquals(Optional.empty(), Threadbox.current());
            return "done";
        });
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        System.out.println(task.get());
    }
}
