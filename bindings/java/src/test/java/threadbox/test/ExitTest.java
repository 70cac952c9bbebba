// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A thread without threading ends the JVM, in kill mode. */
class ExitTest {
    @TempDir
    private Path top;

    @ParameterizedTest
    @CsvSource({"OLDEST, return, 0", "OLDEST, exit, 3", "NEWEST, throw, 1", "NEWEST, exit, 3"})
    void eachHookRunsWithTheRightsOfWhoAddedIt(Jdk jdk, String how, int status) throws Exception {
        String output = outputOf(jdk, how, status);
        for (String line : List.of("early free", "late free", "call [wpath]", "main [rpath]")) {
            assertTrue(output.contains(line + "\n"), output);
        }
    }

    @Test
    void hooksRunUnderACeiling() throws Exception {
        String output = outputOf(Jdk.OLDEST, "ceiling", 3);
        assertTrue(output.contains("early [") && output.contains("call [wpath]\n"), output);
    }

    private String outputOf(Jdk jdk, String how, int status) throws Exception {
        Files.createFile(top.resolve("kept"));
        // A busy JVM adds a compiler thread, which a ceiling without threading would kill it for.
        Process process = jdk.program(Exit.class, "-XX:+UseSerialGC",
            "-XX:-UseDynamicNumberOfCompilerThreads", "-Dhow=" + how, "-Dtop=" + top).start();
        String output = new String(process.getInputStream().readAllBytes());
        assertEquals(status, process.waitFor(), output);
        assertTrue(output.contains("left out the shutdown hook \"rules\""), output);
        assertFalse(output.contains("rules ["), output);
        assertEquals(List.of("kept"), List.of(top.toFile().list()));
        return output;
    }
}
