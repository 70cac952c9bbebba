// SPDX-License-Identifier: MIT

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import threadbox.Policy;
import threadbox.Scope;
import threadbox.Threadbox;
import threadbox.ThreadboxException;

/** Runs the cases of table.py through the Java binding. */
final class Runner {
    private static final int FIRST_OPTION = 4;

    private Runner() {
    }

    private static <T> T inThread(Callable<T> task) throws Exception {
        FutureTask<T> future = new FutureTask<>(task);
        new Thread(future).start();
        try {
            return future.get();
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof Exception cause ? cause : failure;
        }
    }

    private static String operate(String operation, String argument) throws Exception {
        switch (operation) {
            case "compute" -> argument.length();
            case "read" -> Files.newInputStream(Path.of(argument)).close();
            case "write" -> Files.newOutputStream(Path.of(argument)).close();
            case "chmod" -> Files.setPosixFilePermissions(
                    Path.of(argument), PosixFilePermissions.fromString("rwxr-xr-x"));
            case "connect" -> SocketChannel.open(
                    new InetSocketAddress("127.0.0.1", Integer.parseInt(argument))).close();
            case "unix" -> SocketChannel.open(UnixDomainSocketAddress.of(argument)).close();
            case "spawn" -> new ProcessBuilder("/bin/true").start().waitFor();
            case "thread" -> inThread(() -> "");
            case "read_in_thread" -> inThread(() -> operate("read", argument));
            case "declare" -> Threadbox.permissions(argument);
            default -> throw new IllegalArgumentException(operation);
        }
        return "ok";
    }

    private static String confineAndOperate(String[] fields) throws Exception {
        Policy.Builder builder = Policy.builder(fields[1]).name("Case");
        for (int i = FIRST_OPTION; i < fields.length; i++) {
            String[] option = fields[i].split("=", 2);
            builder.set(option[0], option[1]);
        }
        if ("permissions".equals(fields[0])) {
            Threadbox.permissions(builder.build());
        } else {
            Scope scope = Threadbox.scope(builder.build());
            try (scope) {
                if ("scope".equals(fields[0])) {
                    return operate(fields[2], fields[3]);
                }
            }
        }
        return operate(fields[2], fields[3]);
    }

    private static String run(String line) throws Exception {
        try {
            return confineAndOperate(line.split("\t", -1));
        } catch (ThreadboxException error) {
            return "error: " + error.getMessage();
        } catch (AccessDeniedException | OutOfMemoryError refusal) {
            // The JVM reports a refused thread as a lack of memory.
            return "denied";
        } catch (IOException error) {
            boolean refused = error.toString().matches(".*(not permitted|Permission denied).*");
            return refused ? "denied" : error.toString();
        }
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line : input.lines().toList()) {
            System.out.println(inThread(() -> run(line)));
        }
    }
}
