// SPDX-License-Identifier: MIT
package threadbox.servlet;

import java.io.BufferedReader;
import java.io.IOException;

/** A request's text, read through {@link Exchange#ask}. It buffers nothing of its own. */
final class ConfinedReader extends BufferedReader {
    private final Exchange exchange;
    private final BufferedReader plain;

    ConfinedReader(Exchange exchange, BufferedReader plain) {
        super(plain, 1);
        this.exchange = exchange;
        this.plain = plain;
    }

    @Override
    public int read() throws IOException {
        return exchange.ask(() -> plain.read());
    }

    @Override
    public int read(char[] text, int start, int length) throws IOException {
        return exchange.ask(() -> plain.read(text, start, length));
    }

    @Override
    public String readLine() throws IOException {
        return exchange.ask(plain::readLine);
    }

    @Override
    public long skip(long count) throws IOException {
        return exchange.ask(() -> plain.skip(count));
    }

    @Override
    public boolean ready() throws IOException {
        return exchange.ask(plain::ready);
    }

    @Override
    public void mark(int limit) throws IOException {
        plain.mark(limit);
    }

    @Override
    public void reset() throws IOException {
        plain.reset();
    }

    @Override
    public void close() throws IOException {
        exchange.tell(plain::close);
    }
}
