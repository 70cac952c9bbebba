// SPDX-License-Identifier: MIT
package threadbox;

import java.awt.Font;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.nio.channels.SocketChannel;
import threadbox.internal.Baseline;
import threadbox.internal.ShutdownHooks;

/**
 * Does once, before any thread is confined, what a sandbox would refuse. A class whose initializer
 * fails is lost to every thread, which is also why this is not an initializer itself.
 */
final class Startup {
    private static volatile boolean done;
    private static Cleaner cleaner;

    private Startup() { }

    static void ensure() {
        if (!done) {
            start();
        }
    }

    static Cleaner cleaner() {
        ensure();
        return cleaner;
    }

    private static synchronized void start() {
        if (done) {
            return;
        }
        Library.load();
        cleaner = Cleaner.create();
        Baseline.add(new BaselineSink());
        ShutdownHooks.install(ExitWork::new);
        Deputies.start();
        // Under `tbctl run` it is too late: warming up could itself be a violation.
        if (Sandbox.current().isEmpty()) {
            warmUpChannels();
            warmUpFonts();
        }
        done = true;
    }

    /** Channels of any kind, on files too, begin by probing with IPv4 and IPv6 sockets. */
    private static void warmUpChannels() {
        try (SocketChannel channel = SocketChannel.open()) {
            channel.supportedOptions();
        } catch (IOException | UnsupportedOperationException ignored) {
            // The probes have run, and found no network.
        }
    }

    /** The first font looks up the host's name and writes caches. */
    private static void warmUpFonts() {
        boolean desktop = System.getenv("DISPLAY") != null
            && !Boolean.getBoolean("java.awt.headless");
        String wanted = System.getProperty("threadbox.fonts", String.valueOf(desktop));
        if (Boolean.parseBoolean(wanted)) {
            try {
                new Font(Font.DIALOG, Font.PLAIN, 1).getNumGlyphs();
            } catch (LinkageError | InternalError | RuntimeException ignored) {
                // This runtime has no desktop or no fonts, with or without a sandbox.
            }
        }
    }

    private static final class BaselineSink implements Baseline.Sink {
        @Override
        public void add(String action, String path, String pattern) {
            Library.check(Library.baselineAdd(Library.toC("the action", action),
                Library.toC("the path", path),
                pattern == null ? null : Library.toC("the pattern", pattern)));
        }

        @Override
        public boolean isInSandbox() {
            return ThreadLayers.countOwn() > 0;
        }
    }
}
