// SPDX-License-Identifier: MIT
package threadbox.servlet;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.util.Objects;
import threadbox.Rights;

/** Confines the jobs, listeners and dispatches of an asynchronous request. */
final class ConfinedAsyncContext implements AsyncContext {
    private final Exchange exchange;
    private final AsyncContext plain;

    ConfinedAsyncContext(Exchange exchange, AsyncContext plain) {
        this.exchange = exchange;
        this.plain = plain;
    }

    boolean wraps(AsyncContext context) {
        return plain == context;
    }

    @Override
    public ServletRequest getRequest() {
        return exchange.wrap(plain.getRequest());
    }

    @Override
    public ServletResponse getResponse() {
        return exchange.wrap(plain.getResponse());
    }

    @Override
    public boolean hasOriginalRequestAndResponse() {
        return plain.hasOriginalRequestAndResponse();
    }

    @Override
    public void dispatch() {
        exchange.dispatchFromHere();
        exchange.tell(() -> plain.dispatch());
    }

    @Override
    public void dispatch(String path) {
        exchange.dispatchFromHere();
        exchange.tell(() -> plain.dispatch(path));
    }

    @Override
    public void dispatch(ServletContext context, String path) {
        exchange.dispatchFromHere();
        exchange.tell(() -> plain.dispatch(context, path));
    }

    @Override
    public void complete() {
        exchange.tell(plain::complete);
    }

    @Override
    public void start(Runnable job) {
        Objects.requireNonNull(job, "job");
        Rights rights = exchange.capture();
        exchange.tell(() -> plain.start(() -> rights.run(job::run)));
    }

    @Override
    public void addListener(AsyncListener listener) {
        plain.addListener(new Listener(listener));
    }

    @Override
    public void addListener(AsyncListener listener, ServletRequest request,
            ServletResponse response) {
        plain.addListener(new Listener(listener), request, response);
    }

    @Override
    public <T extends AsyncListener> T createListener(Class<T> type) throws ServletException {
        return plain.createListener(type);
    }

    @Override
    public void setTimeout(long milliseconds) {
        plain.setTimeout(milliseconds);
    }

    @Override
    public long getTimeout() {
        return plain.getTimeout();
    }

    private final class Listener implements AsyncListener {
        private final Rights rights = exchange.capture();
        private final AsyncListener listener;

        Listener(AsyncListener listener) {
            this.listener = Objects.requireNonNull(listener, "listener");
        }

        @Override
        public void onComplete(AsyncEvent event) throws IOException {
            rights.run(() -> listener.onComplete(wrap(event)));
        }

        @Override
        public void onTimeout(AsyncEvent event) throws IOException {
            rights.run(() -> listener.onTimeout(wrap(event)));
        }

        @Override
        public void onError(AsyncEvent event) throws IOException {
            rights.run(() -> listener.onError(wrap(event)));
        }

        @Override
        public void onStartAsync(AsyncEvent event) throws IOException {
            rights.run(() -> listener.onStartAsync(wrap(event)));
        }

        private AsyncEvent wrap(AsyncEvent event) {
            return new AsyncEvent(exchange.wrap(event.getAsyncContext()),
                exchange.wrap(event.getSuppliedRequest()),
                exchange.wrap(event.getSuppliedResponse()), event.getThrowable());
        }
    }
}
