// SPDX-License-Identifier: MIT
package threadbox.test;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** These run in kill mode, so reaching the last line shows that nothing was a violation. */
class FreshJvmTest {
    private static final int KILLED = 128 + 9;

    @ParameterizedTest
    @EnumSource
    void firstUsesNeedOnlyThePromisesOneWouldGuess(Jdk jdk) throws Exception {
        Jdk.assertEnds(0, "done", jdk.program(FirstUses.class, "-XX:+UseSerialGC"));
    }

    @ParameterizedTest
    @EnumSource
    void aPoolRunsTenThousandTasksInAlternatingScopes(Jdk jdk) throws Exception {
        Jdk.assertEnds(0, "10000 confined", jdk.program(Pool.class, "-XX:+UseG1GC", "-Xmx32m"));
    }

    @Test
    void virtualThreadsCallButCannotConfineTheirCarrier() throws Exception {
        Jdk.assertEnds(0, "done", Jdk.NEWEST.program(Virtual.class, "-XX:+UseSerialGC"));
    }

    @Test
    void aViolationKills() throws Exception {
        Jdk.assertEnds(KILLED, "confined", Jdk.OLDEST.program(Violation.class, "-XX:+UseSerialGC"));
    }

    @Test
    void theFirstWindowOpensWithColdFontCaches(@TempDir Path home) throws Exception {
        Process server = new ProcessBuilder("Xvfb", "-displayfd", "1", "-nolisten", "tcp")
            .redirectError(ProcessBuilder.Redirect.DISCARD).start();
        try {
            ProcessBuilder program =
                Jdk.OLDEST.program(Window.class, "-XX:+UseSerialGC", "-Duser.home=" + home);
            program.environment().put("DISPLAY", ":" + server.inputReader().readLine());
            Jdk.assertEnds(0, "showing true", program);
        } finally {
            server.destroy();
        }
    }
}
