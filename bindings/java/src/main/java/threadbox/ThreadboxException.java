// SPDX-License-Identifier: MIT
package threadbox;

/** A sandbox could not be made, entered or left as asked. The guarded code has not been let out. */
public final class ThreadboxException extends RuntimeException {
    static final int EPERM = 1;
    static final int EINVAL = 22;
    static final int ENOSYS = 38;
    static final int ENOTSUP = 95;

    private static final long serialVersionUID = 1L;

    /** The C error number. */
    private final int errno;

    ThreadboxException(int errno, String message) {
        this(errno, message, null);
    }

    ThreadboxException(int errno, String message, Throwable cause) {
        super(message, cause);
        this.errno = errno;
    }

    /** {@return the C error number, as listed in threadbox(3)} */
    public int errno() {
        return errno;
    }
}
