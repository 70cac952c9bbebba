// SPDX-License-Identifier: MIT
package threadbox.test;

import java.io.StringReader;
import java.net.StandardProtocolFamily;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.UUID;
import javax.xml.parsers.DocumentBuilderFactory;
import org.xml.sax.InputSource;
import threadbox.Action;
import threadbox.Threadbox;

/** Makes the first use of each part of the JDK in a sandbox, and then exits under a ceiling. */
final class FirstUses {
    private FirstUses() { }

    public static void main(String[] args) throws Exception {
        step("a class", "", () -> new Late().hashCode());
        step("a class in a jar", "", () -> Class.forName("org.opentest4j.TestAbortedException"));
        step("dates", "", () -> ZonedDateTime.now().withZoneSameInstant(ZoneId.of("Asia/Tokyo")));
        step("UUID", "", UUID::randomUUID);
        step("XML", "", () -> DocumentBuilderFactory.newInstance().newDocumentBuilder()
            .parse(new InputSource(new StringReader("<a/>"))));
        step("file channels", "rpath", () -> FileChannel.open(Support.DATA).close());
        step("temporary files", "wpath", () -> Files.delete(Files.createTempFile("a", "b")));
        step("unix channels", "unix",
            () -> SocketChannel.open(StandardProtocolFamily.UNIX).close());
        step("IPv6", "net", () -> SocketChannel.open(StandardProtocolFamily.INET6).close());
        step("processors", "", Runtime.getRuntime()::availableProcessors);
        Threadbox.restrictProcess("threading");
        Support.onThread(() -> System.out.println(Threadbox.current().orElseThrow()));
        System.gc();
        System.out.println("done");
    }

    private static void step(String name, String promises, Action<Exception> use) throws Exception {
        System.out.println(name);
        Threadbox.run(promises, use);
    }

    private static final class Late { }
}
