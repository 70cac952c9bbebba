// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Pointer;
import java.lang.System.Logger;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import threadbox.Violation.Fields;

/** Tells a program of its violations: in the log, in exceptions, and when it asks. */
final class Violations {
    private static final String PLUMBING =
        "(java|javax|jdk|sun|com\\.sun|threadbox\\.(internal|servlet))\\..*|threadbox\\.[^.]*";
    private static final ThreadLocal<Violation> LATEST = new ThreadLocal<>();
    /** The library calls only a fixed number of violations the first, which bounds this. */
    private static final Queue<String> UNLOGGED = new ConcurrentLinkedQueue<>();
    private static final AtomicBoolean HAS_LOST = new AtomicBoolean();

    private static volatile Logger logger;

    private Violations() { }

    static Logger logger() {
        if (logger == null) {
            logger = System.getLogger("threadbox");
        }
        return logger;
    }

    /**
     * Has {@code runner} run the task under these layers, of which the last is the task's own. It
     * may do so on another thread, so the task itself takes its violations as it ends.
     */
    static <T, E extends Exception> T watch(List<Layer> layers, Task<T, E> task,
            Way<T, E> runner) throws E {
        if (layers.isEmpty()) {
            return runner.run(task);
        }
        Layer own = layers.get(layers.size() - 1);
        collect(null, null);
        try {
            return runner.run(() -> callAndCollect(layers, own, task));
        } finally {
            own.violations().forEach(LATEST::set);
            flush();
        }
    }

    static Optional<Violation> latest() {
        collect(null, null);
        flush();
        // A server's thread outlives a request, and the request's layer does not.
        for (Layer layer : ThreadLayers.current().all()) {
            if (layer.isForWork()) {
                return layer.violations().stream().reduce((earlier, later) -> later);
            }
        }
        return Optional.ofNullable(LATEST.get());
    }

    private static <T, E extends Exception> T callAndCollect(List<Layer> layers, Layer own,
            Task<T, E> task) throws E {
        T result;
        try {
            result = task.call();
        } catch (StackOverflowError overflow) {
            throw overflow;
        } catch (Throwable thrown) {
            collect(layers, thrown);
            own.violations().stream().filter(Violation::refused)
                .filter(violation -> !Arrays.asList(thrown.getSuppressed()).contains(violation))
                .forEach(thrown::addSuppressed);
            throw thrown;
        }
        collect(layers, null);
        return result;
    }

    /** Gives the calling thread's violations to its layers, and to {@code more} unless null. */
    private static void collect(List<Layer> more, Throwable thrown) {
        Pointer first = Library.takeViolations();
        if (first == null) {
            return;
        }
        try {
            List<Layer> layers = ThreadLayers.current().all();
            layers.addAll(more == null ? List.of() : more);
            for (Pointer each = first; each != null; each = new Fields(each).next()) {
                Fields fields = new Fields(each);
                Violation violation = new Violation(fields);
                layers.forEach(layer -> layer.remember(violation));
                LATEST.set(violation);
                if (fields.flag(Fields.IS_IN_WORK)) {
                    queue(fields, fields.next() == null && violation.refused() ? thrown : null);
                }
            }
        } finally {
            Library.violationsFree(first);
        }
    }

    private static void queue(Fields fields, Throwable thrown) {
        if (fields.flag(Fields.IS_FIRST)) {
            UNLOGGED.add(fields.message() + applicationLine(thrown).map(line -> "; at " + line)
                .orElse("") + (fields.flag(Fields.STANDS_FOR_MORE)
                ? "; further targets for this promise are only counted" : ""));
        }
        if (fields.lost() != 0 && !HAS_LOST.getAndSet(true)) {
            UNLOGGED.add(Integer.toUnsignedString(fields.lost()) + " violations came too fast to "
                + "be kept: cure the others, and run again to see them");
        }
    }

    private static Optional<StackTraceElement> applicationLine(Throwable thrown) {
        return Arrays.stream(thrown == null ? new StackTraceElement[0] : thrown.getStackTrace())
            .filter(frame -> !frame.getClassName().matches(PLUMBING))
            .findFirst();
    }

    private static void flush() {
        for (String line = UNLOGGED.poll(); line != null; line = UNLOGGED.poll()) {
            logger().log(Logger.Level.WARNING, line);
        }
    }

    /** A way to run a task under its layers. */
    interface Way<T, E extends Exception> {
        T run(Task<T, E> task) throws E;
    }
}
