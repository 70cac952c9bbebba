// SPDX-License-Identifier: MIT
package threadbox.test.plugin;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Supplier;
import java.util.stream.Stream;
import threadbox.test.confine.Probe;
import threadbox.test.confine.ProxyTest;

/** A plugin, which its host's class loader is made not to find. */
public final class Greeter implements ProxyTest.Plugin {
    @Override
    public String probe() {
        return Probe.readable();
    }

    @Override
    public String greet() throws IOException {
        return new Late().greeting();
    }

    @Override
    public void fail() throws IOException {
        throw new IOException("from the plugin");
    }

    @Override
    public Stream<String> lazily() {
        return Stream.generate(Probe::readable).limit(1);
    }

    @Override
    public Supplier<String> part() {
        return Probe::readable;
    }

    @Override
    public String toString() {
        return Probe.readable();
    }

    private static final class Late {
        String greeting() throws IOException {
            try (InputStream input = Late.class.getResourceAsStream("greeting.txt")) {
                return input == null ? "no resource" : new String(input.readAllBytes());
            }
        }
    }
}
