// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Pointer;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/**
 * Promises and rules, compiled once, for any number of threads. It holds kernel memory, and
 * perhaps a file descriptor, until it is closed or collected.
 */
public final class Policy implements AutoCloseable {
    private final Handle handle;
    private final Cleaner.Cleanable cleanable;
    private final String name;
    private volatile boolean closed;
    private volatile Policy forWork;

    private Policy(Pointer pointer, Consumer<Pointer> describe) {
        handle = new Handle(Library.check(pointer));
        cleanable = Startup.cleaner().register(this, handle::close);
        try {
            describe.accept(pointer);
            Library.fromC(Library.policyWarnings(pointer)).lines().forEach(
                line -> Violations.logger().log(System.Logger.Level.WARNING, line));
            compile(pointer);
            name = Library.fromC(Library.policyName(pointer));
        } catch (RuntimeException error) {
            cleanable.clean();
            throw error;
        }
    }

    /** With THREADBOX_MODE=off the error waits, in case only confine is to get this policy. */
    private static void compile(Pointer pointer) {
        try {
            Library.check(Library.policyCompile(pointer));
        } catch (ThreadboxException error) {
            boolean isUnavailable = error.errno() == ThreadboxException.ENOSYS
                || error.errno() == ThreadboxException.ENOTSUP;
            if (!isUnavailable || !Library.isOff()) {
                throw error;
            }
        }
    }

    /**
     * Begins a policy.
     *
     * @param promises words such as "net rpath", or "" for none
     * @return a builder for its options and rules
     */
    public static Builder builder(String promises) {
        return new Builder(promises);
    }

    /**
     * Reads a policy file. An error names its line.
     *
     * @param file the policy file
     * @return the compiled policy
     */
    public static Policy load(Path file) {
        Startup.ensure();
        byte[] path = Library.toC("the policy file's path", spell(file));
        return new Policy(Library.policyLoad(path), pointer -> { });
    }

    /**
     * Reads one section of a policy file.
     *
     * @param file the policy file
     * @param section the name between the brackets
     * @return the compiled policy
     */
    public static Policy load(Path file, String section) {
        Startup.ensure();
        byte[] path = Library.toC("the policy file's path", spell(file));
        return new Policy(Library.policyLoadSection(path, Library.toC("the section", section)),
            pointer -> { });
    }

    /** {@return the promises, without those that it has only rules for} */
    public List<String> promises() {
        return with(pointer -> handle.promises());
    }

    /** {@return the whole policy, as a policy file that {@link #load(Path)} would read back} */
    public String toText() {
        return String.join("\n", lines()) + "\n";
    }

    /** {@return what the log calls it, or ""} */
    public String name() {
        return name;
    }

    /** Frees the policy. Sandboxes made from the policy stay, and no more can be made. */
    @Override
    public synchronized void close() {
        closed = true;
        cleanable.clean();
        if (forWork != null) {
            forWork.close();
        }
    }

    void enter(ToIntFunction<Pointer> how) {
        try {
            requireOpen();
            handle.use(how);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Keeps the native policy, even if this is closed, until the caller closes the handle. */
    Handle hold() {
        try {
            requireOpen();
            handle.hold();
            return handle;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    void requireOpen() {
        if (closed) {
            throw Handle.closedError();
        }
    }

    /** Returns the one copy that has the defaults of {@code confine}, and is closed with this. */
    Policy forWork() {
        if (forWork == null) {
            synchronized (this) {
                if (forWork == null) {
                    forWork = forWorkReading(List.of());
                }
            }
        }
        return forWork;
    }

    /** Returns a new copy that has the defaults of {@code confine}, and more read rules. */
    Policy forWorkReading(List<Path> paths) {
        Builder more = builder("").read(paths.toArray(Path[]::new));
        return with(pointer -> new Policy(Library.policyForWork(pointer), more::describe));
    }

    /** Returns the lines of the policy file that would describe this policy. */
    List<String> lines() {
        return with(pointer -> handle.lines());
    }

    private <T> T with(Function<Pointer, T> function) {
        Pointer pointer = handle.hold();
        try {
            return function.apply(pointer);
        } finally {
            handle.close();
        }
    }

    /** The root of a zip file is spelled "/" too, and a rule on that would cover the machine. */
    private static String spell(Path path) {
        if (path.getFileSystem() != FileSystems.getDefault()) {
            throw new ThreadboxException(ThreadboxException.EINVAL, "\"" + path + "\" is in a "
                + "file system that only Java knows: name a real file, such as its archive");
        }
        return path.toString();
    }

    /** What a violation does, once it is logged. */
    public enum OnViolation {
        /** The whole process is killed. */
        KILL,
        /** The operation fails with EPERM. */
        DENY
    }

    /** Collects options and rules, which {@link #build} checks. */
    public static final class Builder {
        private final byte[] promises;
        /** The library applies ignore_missing to the rules that follow it. */
        private final List<Setting> earlySettings = new ArrayList<>();
        private final List<Setting> settings = new ArrayList<>();

        private Builder(String promises) {
            this.promises = Library.toC("the promise string", promises);
        }

        /**
         * Names the sandbox in the log.
         *
         * @param name at most 255 bytes
         * @return this builder
         */
        public Builder name(String name) {
            return set("name", name);
        }

        /**
         * Chooses what a violation does. The default is to kill, but under {@code confine} to deny.
         *
         * @param verdict kill or deny
         * @return this builder
         */
        public Builder onViolation(OnViolation verdict) {
            return set("on_violation", verdict.name().toLowerCase(Locale.ROOT));
        }

        /**
         * Stops nothing, and logs each promise that is used.
         *
         * @param on false by default
         * @return this builder
         */
        public Builder complain(boolean on) {
            return set("complain", String.valueOf(on));
        }

        /**
         * Confines new threads and processes too.
         *
         * @param on false by default, but true under {@code confine}
         * @return this builder
         */
        public Builder inherit(boolean on) {
            return set("inherit", String.valueOf(on));
        }

        /**
         * Allows what libc and the JVM open unasked.
         *
         * @param on true by default
         * @return this builder
         */
        public Builder baseline(boolean on) {
            return set("baseline", String.valueOf(on));
        }

        /**
         * Judges a connection by its far end. One that a client opened to this process is always
         * usable, and one that this process opened needs the promise or a {@code connect} rule.
         *
         * @param on false by default, but true under {@code confine}
         * @return this builder
         */
        public Builder checkPeers(boolean on) {
            return set("check_peers", String.valueOf(on));
        }

        /**
         * Allows making files in {@code java.io.tmpdir}, and using those made since the sandbox
         * was entered.
         *
         * @param on false by default
         * @return this builder
         */
        public Builder tmp(boolean on) {
            return on ? tmp(Path.of(System.getProperty("java.io.tmpdir"))) : set("tmp", "false");
        }

        /**
         * Like {@link #tmp(boolean)}, for another temporary directory.
         *
         * @param directory a directory that exists
         * @return this builder
         */
        public Builder tmp(Path directory) {
            return set("tmp", spell(directory.toAbsolutePath()));
        }

        /**
         * Passes over each path to read, write or execute that does not exist, and logs no warning
         * for one to hide.
         *
         * @param on false by default
         * @return this builder
         */
        public Builder ignoreMissing(boolean on) {
            return set("ignore_missing", String.valueOf(on));
        }

        /**
         * Allows reading only here. Beneath a write rule, it keeps a name from being made too.
         *
         * @param paths files or directories that exist, or names as for {@link #hide}
         * @return this builder
         */
        public Builder read(Path... paths) {
            return each("read", paths);
        }

        /**
         * Allows reading and writing only here.
         *
         * @param paths files or directories that exist
         * @return this builder
         */
        public Builder write(Path... paths) {
            return each("write", paths);
        }

        /**
         * With {@code proc}, limits which programs may run. It implies {@code inherit}.
         *
         * @param paths files or directories that exist, at least one
         * @return this builder
         */
        public Builder execute(Path... paths) {
            return each("execute", paths);
        }

        /**
         * Allows nothing here, whatever a promise or an outer rule grants.
         *
         * @param paths files or directories. The last name may be missing or hold *, ? and [], and
         *     after a directory called ** it matches at any depth
         * @return this builder
         */
        public Builder hide(Path... paths) {
            return each("hide", paths);
        }

        /**
         * Allows connecting only to these.
         *
         * @param addresses HOST:PORT, CIDR:PORT, [V6]:PORT, unix:PATH or unix:@NAME
         * @return this builder
         */
        public Builder connect(String... addresses) {
            return each("connect", addresses);
        }

        /**
         * Keeps these out of reach, whatever a promise grants.
         *
         * @param addresses "private", or the forms of {@link #connect} with the port optional
         * @return this builder
         */
        public Builder block(String... addresses) {
            return each("block", addresses);
        }

        /**
         * Allows listening only on these.
         *
         * @param addresses HOST:PORT, CIDR:PORT, [V6]:PORT, unix:PATH or unix:@NAME
         * @return this builder
         */
        public Builder bind(String... addresses) {
            return each("bind", addresses);
        }

        /**
         * Sets an option or adds a rule, as a line of a policy file would.
         *
         * @param option such as "on_violation" or "read"
         * @param value its value
         * @return this builder
         */
        public Builder set(String option, String value) {
            byte[] name = Library.toC("an option", option);
            Setting setting = new Setting(name, Library.toC(option, value),
                option.equalsIgnoreCase("read"));
            boolean isEarly = option.replace('-', '_').equalsIgnoreCase("ignore_missing");
            (isEarly ? earlySettings : settings).add(setting);
            return this;
        }

        /** {@return the compiled policy, with its paths and host names resolved} */
        public Policy build() {
            Startup.ensure();
            return new Policy(Library.policyNew(promises, null), this::describe);
        }

        /** A missing path may be read if a write rule lies above it, which may come later. */
        private void describe(Pointer policy) {
            List<Setting> putOff = new ArrayList<>();
            earlySettings.forEach(setting -> Library.check(setting.applyTo(policy)));
            for (Setting setting : settings) {
                int result = setting.applyTo(policy);
                if (result < 0 && setting.isRead()) {
                    putOff.add(setting);
                } else {
                    Library.check(result);
                }
            }
            putOff.forEach(setting -> Library.check(setting.applyTo(policy)));
        }

        private Builder each(String option, Object[] values) {
            if (values.length == 0) {
                Startup.ensure();
                Library.check(Library.checkEmptyRule(Library.toC("an option", option)));
            }
            for (Object value : values) {
                set(option, value instanceof Path path ? spell(path) : (String) value);
            }
            return this;
        }

        private record Setting(byte[] option, byte[] value, boolean isRead) {
            int applyTo(Pointer policy) {
                return Library.policySet(policy, option, value);
            }
        }
    }
}
