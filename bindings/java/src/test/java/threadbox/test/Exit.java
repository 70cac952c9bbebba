// SPDX-License-Identifier: MIT
package threadbox.test;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import threadbox.Policy;
import threadbox.Sandbox;
import threadbox.Threadbox;

/** Ends without threading, in the way that a property names. Each hook prints its promises. */
final class Exit {
    private Exit() { }

    public static void main(String[] args) throws Exception {
        String how = System.getProperty("how");
        Path top = Path.of(System.getProperty("top"));
        addHook("early");
        temporary(top, "early");
        Threadbox.run("wpath", () -> {
            addHook("call");
            temporary(top, "call");
        });
        Threadbox.run(Policy.builder("").read(top).build(), () -> addHook("rules"));
        Threadbox.run(Support.denying("").build(), top.resolve("kept").toFile()::deleteOnExit);
        addHook("late");
        if (how.equals("ceiling")) {
            Threadbox.restrictProcess("rpath wpath");
            System.exit(3);
        }
        CountDownLatch both = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> meet(both)));
        }
        Threadbox.permissions("rpath");
        addHook("main");
        if (how.equals("exit")) {
            System.exit(3);
        } else if (how.equals("throw")) {
            throw new IllegalStateException("thrown");
        }
    }

    private static void addHook(String name) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println(name + " "
            + Threadbox.current().map(Sandbox::promises).map(Object::toString).orElse("free")),
            name));
    }

    private static void temporary(Path top, String name) throws Exception {
        Files.createFile(top.resolve(name)).toFile().deleteOnExit();
    }

    private static void meet(CountDownLatch both) {
        both.countDown();
        try {
            both.await();
        } catch (InterruptedException interrupt) {
            throw new AssertionError(interrupt);
        }
    }
}
