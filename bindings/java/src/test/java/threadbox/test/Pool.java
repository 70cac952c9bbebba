// SPDX-License-Identifier: MIT
package threadbox.test;

import java.io.File;
import java.io.FileInputStream;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import threadbox.Policy;
import threadbox.Scope;
import threadbox.Threadbox;

/** Alternates scopes on reused threads, while they allocate, collect and load classes. */
final class Pool {
    private static final int TASKS = 10_000;
    private static final Policy READING = Policy.builder("rpath").build();
    private static final Policy WRITING = Policy.builder("wpath").build();

    private Pool() { }

    public static void main(String[] args) throws Exception {
        File output = File.createTempFile("pool", null);
        List<Callable<Boolean>> tasks = new ArrayList<>();
        for (int i = 0; i < TASKS; i++) {
            int number = i;
            tasks.add(() -> task(number, output));
        }
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Future<Boolean>> results = pool.invokeAll(tasks);
        pool.shutdown();
        int confined = 0;
        for (Future<Boolean> result : results) {
            confined += result.get() ? 1 : 0;
        }
        System.out.println(confined + " confined");
    }

    @SuppressWarnings("try")
    private static boolean task(int number, File output) throws Exception {
        boolean reads = number % 2 == 0;
        try (Scope scope = Threadbox.scope(reads ? READING : WRITING)) {
            byte[] garbage = new byte[16_384];
            if (reads) {
                try (InputStream input = new FileInputStream(Support.DATA.toFile())) {
                    input.read(garbage);
                }
            } else {
                Files.write(output.toPath(), new byte[1]);
            }
            if (number % 101 == 0) {
                loadAClassAgain();
            }
            if (number % 2001 == 0) {
                System.gc();
            }
            return Threadbox.current().get().promises().equals(Set.of(reads ? "rpath" : "wpath"));
        }
    }

    private static void loadAClassAgain() throws Exception {
        URL[] classes = {Pool.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classes, null)) {
            loader.loadClass("threadbox.test.Violation");
        }
    }
}
