// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Something that a sandbox refused or, in report mode, would have. It is never thrown, but is added
 * as a suppressed exception to whatever leaves the sandbox after it.
 */
public final class Violation extends Exception {
    private static final long serialVersionUID = 1;

    /** The sandbox's name, or "". */
    private final String sandbox;
    /** The promise, or "". */
    private final String promise;
    /** The operation's name. */
    private final String operation;
    /** The path or the address, or "". */
    private final String target;
    /** The cure, or "". */
    private final String cure;
    /** Whether the operation failed. */
    private final boolean refused;
    /** How often the process has met it. */
    private final long count;

    Violation(Fields fields) {
        super(fields.message(), null, false, false);
        sandbox = fields.text(Fields.SANDBOX);
        promise = fields.text(Fields.PROMISE);
        operation = fields.text(Fields.OPERATION);
        target = fields.text(Fields.TARGET);
        cure = fields.cure();
        refused = fields.flag(Fields.REFUSED);
        count = fields.count();
    }

    /** {@return the sandbox's name, or ""} */
    public String sandbox() {
        return sandbox;
    }

    /** {@return the promise that covers it, unless no sandbox allows it} */
    public Optional<String> promise() {
        return unlessEmpty(promise);
    }

    /** {@return a word such as "read", "connect" or "fork"} */
    public String operation() {
        return operation;
    }

    /** {@return the path or the address, if it has one} */
    public Optional<String> target() {
        return unlessEmpty(target);
    }

    /** {@return the promise, in quotes, or the builder's call to add, if any helps} */
    public Optional<String> cure() {
        return unlessEmpty(cure);
    }

    /** {@return false if the operation was let through} */
    public boolean refused() {
        return refused;
    }

    /** {@return how often the process has met it} */
    public long count() {
        return count;
    }

    private static Optional<String> unlessEmpty(String text) {
        return Optional.of(text).filter(each -> !each.isEmpty());
    }

    /** Reads a struct threadbox_violation: seven pointers, two longs, two ints and five flags. */
    record Fields(Pointer pointer) {
        static final int SANDBOX = 1;
        static final int PROMISE = 2;
        static final int OPERATION = 3;
        static final int TARGET = 4;
        static final int CURE = 5;
        static final int PHRASE = 6;
        static final int REFUSED = 0;
        static final int CURE_REMOVES = 1;
        static final int IS_IN_WORK = 2;
        static final int IS_FIRST = 3;
        static final int STANDS_FOR_MORE = 4;

        /** Of the 32-bit processors, only x86 lets a long follow an odd number of pointers. */
        private static final long COUNT = 7L * Native.POINTER_SIZE
            + (Native.POINTER_SIZE == 4 && !Platform.isIntel() ? 4 : 0);
        private static final long LOST = COUNT + 20;
        private static final long FLAGS = COUNT + 24;

        Pointer next() {
            return pointer.getPointer(0);
        }

        String text(int index) {
            return Library.fromC(pointer.getPointer((long) index * Native.POINTER_SIZE));
        }

        boolean flag(int index) {
            return pointer.getByte(FLAGS + index) != 0;
        }

        long count() {
            return pointer.getLong(COUNT);
        }

        int lost() {
            return pointer.getInt(LOST);
        }

        String cure() {
            String[] parts = text(CURE).split(" = ", 2);
            if (parts.length < 2) {
                return "";
            }
            String value = quoted(parts[1]);
            String cure = switch (parts[0]) {
                case "promises" -> value;
                case "tmp" -> ".tmp(true)";
                case "connect", "bind", "block" -> "." + parts[0] + "(" + value + ")";
                default -> "." + parts[0] + "(Path.of(" + value + "))";
            };
            return flag(CURE_REMOVES) ? "remove " + cure : cure;
        }

        String message() {
            return (text(SANDBOX).isEmpty() ? "a sandbox" : "the sandbox " + quoted(text(SANDBOX)))
                + (flag(REFUSED) ? " refused to " : " would refuse to ") + text(PHRASE)
                + (text(TARGET).isEmpty() ? "" : " " + quoted(text(TARGET)))
                + (text(PROMISE).isEmpty() ? "" : " (" + text(PROMISE) + " promise)")
                + ": " + advice();
        }

        private String advice() {
            String cure = cure();
            if (cure.isEmpty()) {
                return text(PROMISE).isEmpty() ? "no sandbox allows that" : "its rules forbid that";
            }
            return "to allow it, " + (flag(CURE_REMOVES) ? "" : "add ") + cure
                + (cure.startsWith("\"") ? " to its promises" : "");
        }

        /** A client may have chosen the text, which must not start a line of the log. */
        private static String quoted(String text) {
            return text.chars().mapToObj(Fields::escaped)
                .collect(Collectors.joining("", "\"", "\""));
        }

        private static String escaped(int character) {
            if (character == '"' || character == '\\') {
                return "\\" + (char) character;
            }
            if (character < ' ') {
                return "\\" + Integer.toOctalString(character | 01000).substring(1);
            }
            return character > '~' ? "\\u" + Integer.toHexString(character | 0x10000).substring(1)
                : String.valueOf((char) character);
        }
    }
}
