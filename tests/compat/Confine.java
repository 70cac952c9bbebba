// SPDX-License-Identifier: MIT

import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import threadbox.Threadbox;

/** Reads a file through confine and each call that is built on it. */
final class Confine {
    private Confine() {
    }

    public static void main(String[] arguments) throws Exception {
        Callable<String> read = () -> {
            try {
                return Files.readString(Path.of(arguments[0]));
            } catch (AccessDeniedException refusal) {
                return "denied";
            }
        };
        ExecutorService pool = Threadbox.following(Executors.newSingleThreadExecutor());
        Callable<?> trusted = Threadbox.trusted(Callable.class, read);
        System.out.println("rpath " + Threadbox.confine("rpath", read::call));
        System.out.println("confine " + Threadbox.confine("", read::call));
        System.out.println("following " + Threadbox.confine("", () -> pool.submit(read)).get());
        System.out.println("pool " + pool.submit(read).get());
        System.out.println("proxy " + Threadbox.proxy(Callable.class, read, "").call());
        System.out.println("trusted " + Threadbox.confine("", trusted::call));
        System.out.println("rights " + Threadbox.confine("", Threadbox::rights).call(read::call));
        pool.shutdown();
    }
}
