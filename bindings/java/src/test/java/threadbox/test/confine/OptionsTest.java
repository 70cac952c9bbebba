// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

@SuppressWarnings("try")
class OptionsTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @Test
    @Tag("module")
    void aConnectionIsJudgedByItsPeer() throws Exception {
        try (ServerSocket server = listen(0);
                Socket opened = new Socket(LOOPBACK, server.getLocalPort());
                Socket accepted = server.accept()) {
            Threadbox.confine("", () -> {
                send(accepted);
                Support.assertRefused(() -> send(opened));
            });
            Threadbox.confine(Policy.builder("").connect("127.0.0.1:" + server.getLocalPort())
                .build(), () -> send(opened));
            Threadbox.run(Support.denying("").checkPeers(true).build(), () -> send(accepted));
            Policy unchecked = Policy.builder("").checkPeers(false).build();
            Support.assertRefused(() -> Threadbox.confine(unchecked, () -> send(accepted)));
        }
    }

    @Test
    void blockBeatsThePromiseAndALongerPrefixBeatsBlock() throws Exception {
        try (ServerSocket named = listen(8611); ServerSocket other = listen(8612)) {
            Threadbox.confine("net", () -> connect(8612));
            Threadbox.confine(Policy.builder("net").block("private").build(),
                () -> Support.assertRefused(() -> connect(8612)));
            Threadbox.confine(Policy.builder("").connect("*:*", "127.0.0.1:8611").block("private")
                .build(), () -> {
                    connect(8611);
                    Support.assertRefused(() -> connect(8612));
                });
        }
    }

    @Test
    void portsMayBeRangesAndLists() throws Exception {
        Policy policy = Policy.builder("").bind("127.0.0.1:8620-8621,8623").build();
        Threadbox.confine(policy, () -> {
            for (int port : new int[] {8620, 8621, 8623}) {
                listen(port).close();
            }
            Support.assertRefused(() -> listen(8622).close());
        });
    }

    @Test
    void temporaryFilesBelongToTheWorkThatMadeThem() throws Exception {
        Path older = Files.createTempFile("older", null);
        // Files are dated by a clock that moves in ticks.
        Thread.sleep(100);
        ExecutorService pool = Threadbox.following(Executors.newSingleThreadExecutor());
        Threadbox.confine(Policy.builder("").tmp(true).build(), () -> {
            Path own = Files.writeString(Files.createTempFile("own", null), "text");
            Thread.sleep(100);
            assertEquals("text", pool.submit(() -> Files.readString(own)).get());
            Files.delete(own);
            Support.assertRefused(() -> Files.readString(older));
            Support.assertRefused(() -> Files.list(older.getParent()).close());
        });
        pool.shutdown();
        assertTrue(Files.deleteIfExists(older));
        Policy without = Policy.builder("").tmp(true).tmp(false).build();
        Threadbox.confine(without,
            () -> Support.assertRefused(() -> Files.createTempFile("own", null)));
    }

    @Test
    void badValuesFailWhenThePolicyIsBuilt(@TempDir Path work) {
        Support.assertFails(Support.EINVAL, "9-8",
            () -> Policy.builder("").connect("127.0.0.1:9-8").build());
        Support.assertFails(Support.EINVAL, "10.0.0.0/33",
            () -> Policy.builder("net").block("10.0.0.0/33").build());
        Support.assertFails(Support.EINVAL, "no directory",
            () -> Policy.builder("").tmp(work.resolve("missing")).build());
    }

    @Test
    void rulesByNameHoldInAnyOrder(@TempDir Path work) throws Exception {
        Path key = Files.writeString(work.resolve("site.pem"), "");
        Policy guarded = Policy.builder("").read(work.resolve(".envrc")).write(work).build();
        Threadbox.confine(guarded, () -> {
            Files.createFile(work.resolve("other"));
            Support.assertRefused(() -> Files.createFile(work.resolve(".envrc")));
        });
        Policy hiding = Policy.builder("rpath").write(work.resolve("missing"))
            .hide(work.resolve("**/*.pem")).ignoreMissing(true).build();
        Threadbox.confine(hiding, () -> Support.assertRefused(() -> Files.readString(key)));
        Support.assertFails(Support.EINVAL, "not closed",
            () -> Policy.builder("").hide(work.resolve("[a")).build());
    }

    private static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 10, LOOPBACK);
    }

    private static void connect(int port) throws IOException {
        new Socket(LOOPBACK, port).close();
    }

    private static void send(Socket socket) throws IOException {
        socket.getOutputStream().write(1);
    }
}
