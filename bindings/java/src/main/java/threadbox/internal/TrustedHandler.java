// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.io.UnsupportedEncodingException;
import java.util.logging.ErrorManager;
import java.util.logging.Filter;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;

/** A handler as confined code sees it, which does its input and output outside the sandbox. */
final class TrustedHandler extends Handler {
    private final Handler handler;
    private final Caller outside;

    TrustedHandler(Handler handler, Caller outside) {
        this.handler = handler;
        this.outside = outside;
    }

    Handler handler() {
        return handler;
    }

    @Override
    public void publish(LogRecord record) {
        // A record finds its source on the stack, and another thread's stack does not show it.
        record.getSourceClassName();
        outside.run(() -> handler.publish(record));
    }

    @Override
    public void flush() {
        outside.run(handler::flush);
    }

    @Override
    public void close() {
        outside.run(handler::close);
    }

    @Override
    public boolean isLoggable(LogRecord record) {
        return handler.isLoggable(record);
    }

    @Override
    public Level getLevel() {
        return handler.getLevel();
    }

    @Override
    public void setLevel(Level level) {
        handler.setLevel(level);
    }

    @Override
    public Filter getFilter() {
        return handler.getFilter();
    }

    @Override
    public void setFilter(Filter filter) {
        handler.setFilter(filter);
    }

    @Override
    public Formatter getFormatter() {
        return handler.getFormatter();
    }

    @Override
    public void setFormatter(Formatter formatter) {
        handler.setFormatter(formatter);
    }

    @Override
    public String getEncoding() {
        return handler.getEncoding();
    }

    @Override
    public void setEncoding(String encoding) throws UnsupportedEncodingException {
        handler.setEncoding(encoding);
    }

    @Override
    public ErrorManager getErrorManager() {
        return handler.getErrorManager();
    }

    @Override
    public void setErrorManager(ErrorManager manager) {
        handler.setErrorManager(manager);
    }
}
