// SPDX-License-Identifier: MIT
package threadbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.util.Locale;
import java.util.Map;

/**
 * libthreadbox: policyNew is threadbox_policy_new, and so on. Arguments are plain arrays, as JNA's
 * Memory and Structure may start a cleaner thread from whichever thread uses them.
 */
final class Library {
    private static volatile Boolean isCompat;

    private Library() { }

    static void load() {
        FunctionMapper names = (library, method) ->
            "threadbox_" + method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
        try {
            Native.register(Library.class, NativeLibrary.getInstance("threadbox", Map.of(
                com.sun.jna.Library.OPTION_FUNCTION_MAPPER, names,
                com.sun.jna.Library.OPTION_CLASSLOADER, Library.class.getClassLoader())));
        } catch (LinkageError error) {
            throw new ThreadboxException(ThreadboxException.ENOSYS, "cannot load libthreadbox: put "
                + "JNA on the class path, and give it a writable jna.tmpdir: " + error, error);
        }
    }

    static native int sandboxPs();

    static native Pointer error();

    static native Pointer backend();

    static native Pointer version();

    static native Pointer policyNew(byte[] promises, byte[] name);

    static native Pointer policyLoad(byte[] path);

    static native Pointer policyLoadSection(byte[] path, byte[] section);

    static native Pointer mode();

    static native Pointer takeViolations();

    static native void violationsFree(Pointer violations);

    static native Pointer policyForWork(Pointer policy);

    static native Pointer policyText(Pointer policy);

    static native Pointer policyName(Pointer policy);

    static native Pointer policyWarnings(Pointer policy);

    static native int policySet(Pointer policy, byte[] option, byte[] value);

    static native int checkEmptyRule(byte[] option);

    static native int policyCompile(Pointer policy);

    static native int policyApply(Pointer policy);

    static native void policyFree(Pointer policy);

    static native int restrictProcess(Pointer policy);

    static native int scopeEnter(Pointer policy, long[] scope);

    static native int stepEnter(Pointer policy, long[] began, long[] scope);

    static native int scopeLeave(long[] scope);

    /** Only the compat backend has workers, and there a pointer and a size_t are longs. */
    static native Pointer workerEnter(long[] policies, long count);

    static native void workerBeginStep(Pointer worker, long index, long[] began);

    static native byte workerIsCurrent(Pointer worker);

    static native void workerFree(Pointer worker);

    /** C's bool is one byte, and JNA's boolean is four. */
    static native byte canStartThread();

    static native int baselineAdd(byte[] action, byte[] path, byte[] pattern);

    static native int current(byte[] sandbox);

    /** Throws if this kernel has no backend. */
    static boolean isCompat() {
        if (isCompat == null) {
            isCompat = fromC(backend()).equals("compat");
        }
        return isCompat;
    }

    /** Throws if THREADBOX_MODE has a value that means nothing. */
    static boolean isOff() {
        return fromC(mode()).equals("off");
    }

    static byte[] toC(String what, String text) {
        if (text == null) {
            throw new ThreadboxException(ThreadboxException.EINVAL, what + " is null: give one");
        }
        // C would stop at a NUL, and UTF-8 would turn half a surrogate pair into another name.
        if (text.indexOf('\0') >= 0 || !UTF_8.newEncoder().canEncode(text)) {
            throw new ThreadboxException(ThreadboxException.EINVAL,
                what + " holds a NUL or an unpaired surrogate: remove it");
        }
        return text.concat("\0").getBytes(UTF_8);
    }

    static String fromC(Pointer text) {
        return check(text).getString(0, "UTF-8");
    }

    static void check(int result) {
        if (result < 0) {
            throw lastError();
        }
    }

    static Pointer check(Pointer result) {
        if (result == null) {
            throw lastError();
        }
        return result;
    }

    private static ThreadboxException lastError() {
        int errno = Native.getLastError();
        return new ThreadboxException(errno, fromC(error()));
    }
}
