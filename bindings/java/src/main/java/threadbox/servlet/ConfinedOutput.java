// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.Objects;
import threadbox.Rights;

/** A response's body, whose listener is confined. */
final class ConfinedOutput extends ServletOutputStream {
    private final Exchange exchange;
    private final ServletOutputStream plain;

    ConfinedOutput(Exchange exchange, ServletOutputStream plain) {
        this.exchange = exchange;
        this.plain = plain;
    }

    @Override
    public void setWriteListener(WriteListener listener) {
        WriteListener confined = new Listener(exchange.capture(), Objects.requireNonNull(listener));
        exchange.tell(() -> plain.setWriteListener(confined));
    }

    @Override
    public boolean isReady() {
        return exchange.ask(plain::isReady);
    }

    @Override
    public void write(int value) throws IOException {
        exchange.tell(() -> plain.write(value));
    }

    @Override
    public void write(byte[] bytes, int start, int length) throws IOException {
        exchange.tell(() -> plain.write(bytes, start, length));
    }

    /** A container may encode text in its own way. */
    @Override
    public void print(String text) throws IOException {
        exchange.tell(() -> plain.print(text));
    }

    @Override
    public void flush() throws IOException {
        exchange.tell(plain::flush);
    }

    @Override
    public void close() throws IOException {
        exchange.tell(plain::close);
    }

    private record Listener(Rights rights, WriteListener plain) implements WriteListener {
        @Override
        public void onWritePossible() throws IOException {
            rights.run(plain::onWritePossible);
        }

        @Override
        public void onError(Throwable error) {
            rights.run(() -> plain.onError(error));
        }
    }
}
