// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.IOException;
import java.util.Objects;
import threadbox.Rights;

/** A request's body, whose listener is confined. */
final class ConfinedInput extends ServletInputStream {
    private final Exchange exchange;
    private final ServletInputStream plain;

    ConfinedInput(Exchange exchange, ServletInputStream plain) {
        this.exchange = exchange;
        this.plain = plain;
    }

    @Override
    public void setReadListener(ReadListener listener) {
        ReadListener confined = new Listener(exchange.capture(), Objects.requireNonNull(listener));
        exchange.tell(() -> plain.setReadListener(confined));
    }

    @Override
    public boolean isFinished() {
        return plain.isFinished();
    }

    @Override
    public boolean isReady() {
        return exchange.ask(plain::isReady);
    }

    @Override
    public int available() throws IOException {
        return exchange.ask(plain::available);
    }

    @Override
    public int read() throws IOException {
        return exchange.ask(() -> plain.read());
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
        return exchange.ask(() -> plain.read(bytes, start, length));
    }

    @Override
    public void close() throws IOException {
        exchange.tell(plain::close);
    }

    private record Listener(Rights rights, ReadListener plain) implements ReadListener {
        @Override
        public void onDataAvailable() throws IOException {
            rights.run(plain::onDataAvailable);
        }

        @Override
        public void onAllDataRead() throws IOException {
            rights.run(plain::onAllDataRead);
        }

        @Override
        public void onError(Throwable error) {
            rights.run(() -> plain.onError(error));
        }
    }
}
