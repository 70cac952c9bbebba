// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.logging.ConsoleHandler;
import java.util.logging.Handler;
import java.util.logging.LogManager;
import java.util.logging.Logger;

/**
 * Trusts the handlers of java.util.logging that were added outside a sandbox, so that they can
 * rotate their files. Putting wrappers in their place would break removeHandler, and miss later
 * handlers. So each logger's private list is replaced by one that shows wrappers to confined code.
 */
public final class LogHandlers {
    private static final String LOGGER = Logger.class.getName();
    private static final String MANAGER = LogManager.class.getName();

    private final JdkField configField = new JdkField(LOGGER, "config", Object.class);
    private final JdkField handlersField =
        new JdkField(LOGGER + "$ConfigurationData", "handlers", CopyOnWriteArrayList.class);
    private final Caller outside;
    private final BooleanSupplier isInConfine;
    private final BooleanSupplier isInSandbox;
    private final Set<Handler> untrusted =
        Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private LogHandlers(Caller outside, BooleanSupplier isInConfine, BooleanSupplier isInSandbox)
            throws ReflectiveOperationException {
        this.outside = outside;
        this.isInConfine = isInConfine;
        this.isInSandbox = isInSandbox;
    }

    /** Takes on the loggers that exist, and arranges to hear of new ones. */
    public static void trust(Caller outside, BooleanSupplier isInConfine,
            BooleanSupplier isInSandbox) throws ReflectiveOperationException {
        LogManager manager = LogManager.getLogManager();
        // The handlers that the configuration file names are opened on first use.
        Logger.getLogger("").getHandlers();
        LogHandlers handlers = new LogHandlers(outside, isInConfine, isInSandbox);
        handlers.watch(new JdkField(MANAGER, "userContext", Object.class).get(manager));
        for (String name : Collections.list(manager.getLoggerNames())) {
            handlers.adopt(manager.getLogger(name));
        }
    }

    private void watch(Object context) throws ReflectiveOperationException {
        JdkField field = new JdkField(MANAGER + "$LoggerContext", "namedLoggers", Map.class);
        synchronized (context) {
            // A map of another class belongs to another copy of this binding.
            if (field.get(context) instanceof Map<?, ?> old
                    && old.getClass() == ConcurrentHashMap.class) {
                Loggers loggers = new Loggers();
                old.forEach(loggers::put);
                field.set(context, loggers);
            }
        }
    }

    private synchronized void adopt(Logger logger) {
        if (logger == null) {
            return;
        }
        Object config = configField.get(logger);
        if (handlersField.get(config) instanceof CopyOnWriteArrayList<?> old
                && old.getClass() == CopyOnWriteArrayList.class) {
            Handlers handlers = new Handlers();
            old.forEach(handlers::addIfAbsent);
            handlersField.set(config, handlers);
        }
    }

    @SuppressWarnings("serial")
    private final class Loggers extends ConcurrentHashMap<Object, Object> {
        @Override
        public Object put(Object name, Object reference) {
            if (reference instanceof Reference<?> weak && weak.get() instanceof Logger logger) {
                adopt(logger);
            }
            return super.put(name, reference);
        }
    }

    @SuppressWarnings("serial")
    private final class Handlers extends CopyOnWriteArrayList<Object> {
        /** A handler that confined code took from another logger keeps its standing. */
        @Override
        public boolean add(Object handler) {
            if (handler instanceof TrustedHandler wrapper) {
                return super.add(wrapper.handler());
            }
            if (isInSandbox.getAsBoolean()) {
                untrusted.add((Handler) handler);
            }
            return super.add(handler);
        }

        @Override
        public boolean remove(Object handler) {
            return super.remove(handler instanceof TrustedHandler wrapper ? wrapper.handler()
                : handler);
        }

        /** The logger asks for this once for each record, and for getHandlers. */
        @Override
        public <T> T[] toArray(T[] empty) {
            T[] all = super.toArray(empty);
            if (all.length > 0 && all instanceof Handler[] handlers && isInConfine.getAsBoolean()) {
                for (int i = 0; i < handlers.length; i++) {
                    // Standard error is open already, so the console needs no more rights.
                    if (handlers[i].getClass() != ConsoleHandler.class
                            && !untrusted.contains(handlers[i])) {
                        handlers[i] = new TrustedHandler(handlers[i], outside);
                    }
                }
            }
            return all;
        }
    }
}
