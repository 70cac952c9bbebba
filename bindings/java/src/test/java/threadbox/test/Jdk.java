// SPDX-License-Identifier: MIT
package threadbox.test;

import java.util.ArrayList;
import java.util.List;

/** Starts a fresh JVM, for what depends on a cold start or ends the process. */
public enum Jdk {
    OLDEST(System.getProperty("java.home")),
    NEWEST(System.getProperty("jdk25.home"));

    private final String home;

    Jdk(String home) {
        this.home = home;
    }

    public ProcessBuilder program(Class<?> main, String... options) {
        List<String> command = new ArrayList<>(List.of(home + "/bin/java",
            "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED",
            "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(options));
        command.add(main.getName());
        return new ProcessBuilder(command).redirectErrorStream(true);
    }

    public static void assertEnds(int status, String lastLine, ProcessBuilder program)
            throws Exception {
        Process process = program.start();
        String output = new String(process.getInputStream().readAllBytes());
        // A pool's thread may log its violations after the main thread has printed its last line.
        String printed = output.replaceAll(".* threadbox.Violations flush\nWARNING: .*\n", "");
        if (process.waitFor() != status || !printed.endsWith(lastLine + "\n")) {
            Process log =
                new ProcessBuilder("sh", "-c", "dmesg | grep threadbox: | tail -n 3").start();
            throw new AssertionError("status " + process.exitValue() + " after:\n" + output
                + new String(log.getInputStream().readAllBytes()));
        }
    }
}
