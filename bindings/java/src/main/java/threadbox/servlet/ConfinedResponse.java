// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;

/** A response whose output goes through {@link Exchange#tell}. */
final class ConfinedResponse extends HttpServletResponseWrapper {
    private final Exchange exchange;

    ConfinedResponse(Exchange exchange, HttpServletResponse response) {
        super(response);
        this.exchange = exchange;
    }

    Exchange exchange() {
        return exchange;
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return new ConfinedOutput(exchange, super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        PrintWriter plain = super.getWriter();
        return new PrintWriter(new Text(plain)) {
            @Override
            public boolean checkError() {
                return exchange.ask(plain::checkError) || super.checkError();
            }
        };
    }

    @Override
    public void flushBuffer() throws IOException {
        exchange.tell(super::flushBuffer);
    }

    private final class Text extends Writer {
        private final PrintWriter plain;

        Text(PrintWriter plain) {
            this.plain = plain;
        }

        @Override
        public void write(char[] text, int start, int length) {
            exchange.tell(() -> plain.write(text, start, length));
        }

        @Override
        public void write(String text, int start, int length) {
            exchange.tell(() -> plain.write(text, start, length));
        }

        @Override
        public void flush() {
            exchange.tell(plain::flush);
        }

        @Override
        public void close() {
            exchange.tell(plain::close);
        }
    }
}
