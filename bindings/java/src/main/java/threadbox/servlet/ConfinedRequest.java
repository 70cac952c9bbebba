// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** A request that takes its sandbox along when it becomes asynchronous. */
final class ConfinedRequest extends HttpServletRequestWrapper {
    private static final String SENDFILE = "org.apache.tomcat.sendfile.filename";

    private final Exchange exchange;

    ConfinedRequest(Exchange exchange, HttpServletRequest request) {
        super(request);
        this.exchange = exchange;
    }

    Exchange exchange() {
        return exchange;
    }

    @Override
    public AsyncContext startAsync() {
        return exchange.wrap(super.startAsync());
    }

    @Override
    public AsyncContext startAsync(ServletRequest request, ServletResponse response) {
        return exchange.wrap(super.startAsync(request, response));
    }

    @Override
    public AsyncContext getAsyncContext() {
        return exchange.wrap(super.getAsyncContext());
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        return new ConfinedInput(exchange, super.getInputStream());
    }

    @Override
    public BufferedReader getReader() throws IOException {
        return new ConfinedReader(exchange, super.getReader());
    }

    /** Tomcat opens a file to send after the filter has returned, so the sandbox is asked now. */
    @Override
    public void setAttribute(String name, Object value) {
        if (SENDFILE.equals(name) && value != null) {
            try {
                new FileInputStream(value.toString()).close();
            } catch (IOException refused) {
                throw new UncheckedIOException(refused);
            }
        }
        super.setAttribute(name, value);
    }
}
