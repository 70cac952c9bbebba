// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Function;
import com.sun.jna.JNIEnv;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.util.Map;

/** A private static field of the JDK. JNI reaches it, where reflection would need --add-opens. */
final class JdkField {
    // These are positions in the function table of the JNI specification.
    private static final int GET_STATIC_FIELD_ID = 144;
    private static final int GET_STATIC_OBJECT_FIELD = 145;
    private static final int SET_STATIC_OBJECT_FIELD = 154;

    private final Class<?> owner;
    private final Pointer id;

    /** Throws NoSuchFieldError unless the field has exactly this type. */
    JdkField(String className, String name, Class<?> type) throws ClassNotFoundException {
        owner = Class.forName(className);
        id = (Pointer) call(GET_STATIC_FIELD_ID, Pointer.class, JNIEnv.CURRENT, owner,
            Library.toC("a name", name), Library.toC("a type", type.descriptorString()));
    }

    /** The JDK guards the field by synchronizing on its class. */
    Object lock() {
        return owner;
    }

    Object get() {
        return call(GET_STATIC_OBJECT_FIELD, Object.class, JNIEnv.CURRENT, owner, id);
    }

    void set(Object value) {
        call(SET_STATIC_OBJECT_FIELD, void.class, JNIEnv.CURRENT, owner, id, value);
    }

    private static Object call(int position, Class<?> result, Object... arguments) {
        Map<String, Object> options = Map.of(com.sun.jna.Library.OPTION_ALLOW_OBJECTS, true);
        // JNA only passes the environment to functions, and memmove() returns its first argument.
        Pointer environment = (Pointer) NativeLibrary.getProcess().getFunction("memmove").invoke(
            Pointer.class, new Object[] {JNIEnv.CURRENT, JNIEnv.CURRENT, null}, options);
        Pointer entry = environment.getPointer(0).getPointer((long) position * Native.POINTER_SIZE);
        return Function.getFunction(entry).invoke(result, arguments, options);
    }
}
