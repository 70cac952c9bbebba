// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import threadbox.Policy;
import threadbox.Threadbox;

class PolicyTest {
    private static final String POLICY_TEXT = "version = 1\npromises = rpath\nname = parser\n";

    @Test
    void pathRules(@TempDir Path work) throws Exception {
        Path fixed = Files.writeString(work.resolve("fixed"), "kept");
        Path secret = Files.writeString(work.resolve("secret"), "");
        Threadbox.run(Support.denying("").write(work).read(fixed).hide(secret).build(), () -> {
            Files.writeString(work.resolve("new"), Files.readString(fixed));
            Support.assertRefused(() -> Files.writeString(fixed, "lost"));
            Support.assertRefused(() -> Files.readString(secret));
            Support.assertRefused(() -> Files.readString(Support.DATA));
        });
        assertEquals("kept", Files.readString(work.resolve("new")));
    }

    @Test
    void anEmptyListOfProgramsIsNotEveryProgram() {
        Support.assertFails(Support.EINVAL, "is empty", () -> Policy.builder("proc").execute());
    }

    @Test
    void theRootOfAnArchiveIsNotTheMachines(@TempDir Path work) throws Exception {
        Map<String, String> create = Map.of("create", "true");
        try (FileSystem zip = FileSystems.newFileSystem(work.resolve("a.zip"), create)) {
            Path root = zip.getPath("/");
            Support.assertFails(Support.EINVAL, "archive", () -> Policy.builder("").write(root));
            Support.assertFails(Support.EINVAL, "archive", () -> Policy.load(root.resolve("p")));
        }
    }

    @Test
    void addressRules() throws Exception {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket named = new ServerSocket(0, 1, loopback);
                ServerSocket other = new ServerSocket(0, 1, loopback)) {
            Policy policy = Support.denying("").connect("127.0.0.1:" + named.getLocalPort())
                .bind("127.0.0.1:8601").build();
            Threadbox.run(policy, () -> {
                new Socket(loopback, named.getLocalPort()).close();
                new ServerSocket(8601, 1, loopback).close();
                Support.assertRefused(() -> new Socket(loopback, other.getLocalPort()).close());
                Support.assertRefused(() -> new ServerSocket(8602, 1, loopback).close());
            });
        }
    }

    @Test
    void inheritReachesNewThreads() throws Exception {
        Threadbox.run(Policy.builder("threading").inherit(true).build(),
            () -> Support.onThread(() -> assertTrue(Threadbox.current().isPresent())));
        Policy execute = Policy.builder("proc").execute(Path.of("/bin/true")).build();
        assertTrue(Threadbox.call(execute, Threadbox::current).orElseThrow().inherit());
    }

    @Test
    void baselineOpensClassesButNotTheDataBesideThem() throws Exception {
        Path code = Path.of(PolicyTest.class.getResource("PolicyTest.class").toURI());
        Path data = Files.writeString(code.resolveSibling("secret.properties"), "");
        Threadbox.run(Support.denying("").build(), () -> {
            assertTrue(Files.readAllBytes(code).length > 0);
            Support.assertRefused(() -> Files.readString(data));
        });
        Policy bare = Support.denying("").baseline(false).build();
        Support.assertRefused(() -> Threadbox.call(bare, () -> Files.readAllBytes(code)));
    }

    @Test
    void loadsAFile(@TempDir Path work) throws Exception {
        Path file = Files.writeString(work.resolve("policy"), POLICY_TEXT);
        try (Policy policy = Policy.load(file)) {
            assertEquals("parser", policy.name());
            assertEquals(Set.of("rpath"),
                Threadbox.call(policy, Threadbox::current).get().promises());
        }
        Files.writeString(file, POLICY_TEXT.replace("rpath", "rpth"));
        Support.assertFails(Support.EINVAL, file + ":", () -> Policy.load(file));
    }

    @Test
    void closingFreesTheDescriptorOrTheMapping() throws Exception {
        Policy policy = Policy.builder("").build();
        long before = descriptors() + policyMappings();
        policy.close();
        policy.close();
        assertTrue(descriptors() + policyMappings() < before);
        Support.assertFails(Support.EINVAL, "closed", () -> Threadbox.scope(policy));
    }

    @Test
    void collectingFreesTheDescriptor() throws Exception {
        Threadbox.backend();
        int before = descriptors();
        for (int i = 0; i < 100; i++) {
            Policy.builder("").build();
        }
        for (int i = 0; i < 100 && descriptors() > before + 10; i++) {
            System.gc();
            Thread.sleep(100);
        }
        assertTrue(descriptors() <= before + 10);
    }

    @Test
    void thousandsOfPoliciesTakeFewDescriptors() throws Exception {
        // Starting the binding opens descriptors of its own, which must not be counted.
        Threadbox.backend();
        int before = descriptors();
        Policy[] policies = new Policy[2000];
        try {
            Arrays.setAll(policies, i -> Policy.builder("rpath").name("Policy " + i).build());
            assertTrue(descriptors() <= before + 64);
            assertTrue(policyMappings() >= policies.length - 64);
            assertEquals("Policy 1999",
                Threadbox.call(policies[1999], Threadbox::current).orElseThrow().name());
        } finally {
            Arrays.stream(policies).filter(Objects::nonNull).forEach(Policy::close);
        }
    }

    /** A mapping holds a policy while many others, of earlier tests too, hold descriptors. */
    private static long policyMappings() throws Exception {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
            .filter(line -> line.endsWith("[threadbox-policy]")).count();
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
