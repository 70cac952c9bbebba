// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

/** Three files, called a, b and c. Which of them a thread can read shows what confines it. */
public final class Probe {
    public static final String FREE = "abc";

    private static final Path TOP = create();
    private static final Path THREADS = Path.of("/sys/kernel/security/threadbox/threads");
    private static final Path TASKS = Path.of("/proc/self/task");

    private Probe() { }

    public static Path file(char name) {
        return TOP.resolve(String.valueOf(name));
    }

    /** Begins a policy that reads these of the files. */
    public static Policy.Builder reading(String names) {
        return Policy.builder("").name("Probe " + names)
            .read(names.chars().mapToObj(name -> file((char) name)).toArray(Path[]::new));
    }

    public static Policy policy(String names) {
        return reading(names).build();
    }

    /** Returns the names of the files that the calling thread can read. */
    public static String readable() {
        StringBuilder names = new StringBuilder();
        for (char name : FREE.toCharArray()) {
            try {
                names.append(Files.readString(file(name)));
            } catch (IOException refused) {
                if (!Support.isRefusal(refused.toString())) {
                    throw new UncheckedIOException(refused);
                }
            }
        }
        return names.toString();
    }

    /** Asks the kernel about every thread, after giving those that are ending the time to. */
    public static void assertNoThreadIsConfined() throws Exception {
        for (int i = 0; i < 600 && !confinedThreads().isEmpty(); i++) {
            Thread.sleep(100);
        }
        assertEquals(List.of(), confinedThreads());
        // An empty list proves nothing unless a confined thread would have been in it.
        Policy control = Policy.builder("rpath").name("Probe control").build();
        assertEquals(1, Threadbox.confine(control, Probe::confinedThreads).size());
    }

    private static List<String> confinedThreads() throws IOException {
        if (Support.isCompat()) {
            return filteredThreads();
        }
        String process = "pid=" + ProcessHandle.current().pid() + " ";
        return Files.readAllLines(THREADS).stream()
            .filter(line -> line.startsWith(process) && line.contains(" name=Probe")).toList();
    }

    /**
     * A stock kernel shows only how many filters a thread has, and the first thread has none of
     * ours. Workers are meant to be confined, and so are the threads of HttpClientsTest's clients.
     */
    private static List<String> filteredThreads() throws IOException {
        String free = field(Path.of("/proc/self"), "Seccomp_filters");
        String own = field(Path.of("/proc/thread-self"), "Pid");
        List<String> names = new ArrayList<>();
        for (String id : TASKS.toFile().list()) {
            try {
                String name = field(TASKS.resolve(id), "Name");
                if (!field(TASKS.resolve(id), "Seccomp_filters").equals(free) && (id.equals(own)
                        || !name.matches("threadbox-worke|HttpClient-.*|Keep-Alive-.*"))) {
                    names.add(name);
                }
            } catch (IOException ended) {
                continue;
            }
        }
        return names;
    }

    private static String field(Path task, String name) throws IOException {
        return Files.readString(task.resolve("status"))
            .replaceAll("(?ms).*^" + name + ":\t([^\n]*).*", "$1");
    }

    private static Path create() {
        try {
            Path top = Files.createTempDirectory("probe");
            for (String name : FREE.split("")) {
                Files.writeString(top.resolve(name), name);
            }
            return top;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
