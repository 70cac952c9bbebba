// SPDX-License-Identifier: MIT
package threadbox.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Function;
import com.sun.jna.JNIEnv;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Map;

/** A private field of the JDK. JNI reaches it, where reflection would need --add-opens. */
public final class JdkField {
    // These are positions in the function table of the JNI specification.
    private static final int GET_FIELD_ID = 94;
    private static final int GET_OBJECT_FIELD = 95;
    private static final int SET_OBJECT_FIELD = 104;
    private static final int GET_STATIC_FIELD_ID = 144;
    private static final int GET_STATIC_OBJECT_FIELD = 145;
    private static final int SET_STATIC_OBJECT_FIELD = 154;

    private final Class<?> owner;
    private final Class<?> type;
    private final Pointer id;

    /** Throws unless the class has a field of this name, whose type is one of the given kind. */
    public JdkField(String className, String name, Class<?> kind)
            throws ReflectiveOperationException {
        owner = Class.forName(className);
        Field field = owner.getDeclaredField(name);
        type = field.getType();
        if (type.isPrimitive() || !kind.isAssignableFrom(type)) {
            throw new NoSuchFieldException(className + "." + name + " is no " + kind.getName());
        }
        int lookUp = Modifier.isStatic(field.getModifiers()) ? GET_STATIC_FIELD_ID : GET_FIELD_ID;
        id = (Pointer) call(lookUp, Pointer.class, JNIEnv.CURRENT, owner,
            (name + "\0").getBytes(UTF_8), (type.descriptorString() + "\0").getBytes(UTF_8));
    }

    /** Makes a change whose failure leaves something more confined than it should be, not less. */
    public static void attempt(String what, Change change) {
        try {
            change.make();
        } catch (ReflectiveOperationException | ClassCastException unknown) {
            System.err.println("threadbox: sandboxes may bind " + what + ", which this JDK keeps "
                + "in an unknown way (" + unknown + "): use JDK 17 or 25, or update Threadbox");
        }
    }

    /** The JDK guards a static field by synchronizing on its class. */
    public Object lock() {
        return owner;
    }

    /** Reads a static field. */
    public Object get() {
        return call(GET_STATIC_OBJECT_FIELD, Object.class, JNIEnv.CURRENT, owner, id);
    }

    /** Reads an object's field. JNI checks no types, so the casts here do. */
    public Object get(Object object) {
        return call(GET_OBJECT_FIELD, Object.class, JNIEnv.CURRENT, owner.cast(object), id);
    }

    /** Writes a static field. */
    public void set(Object value) {
        call(SET_STATIC_OBJECT_FIELD, void.class, JNIEnv.CURRENT, owner, id, type.cast(value));
    }

    /** Writes an object's field. */
    public void set(Object object, Object value) {
        call(SET_OBJECT_FIELD, void.class, JNIEnv.CURRENT, owner.cast(object), id,
            type.cast(value));
    }

    private static Object call(int position, Class<?> result, Object... arguments) {
        Map<String, Object> options = Map.of(Library.OPTION_ALLOW_OBJECTS, true);
        // JNA only passes the environment to functions, and memmove() returns its first argument.
        Pointer environment = (Pointer) NativeLibrary.getProcess().getFunction("memmove").invoke(
            Pointer.class, new Object[] {JNIEnv.CURRENT, JNIEnv.CURRENT, null}, options);
        Pointer entry = environment.getPointer(0).getPointer((long) position * Native.POINTER_SIZE);
        return Function.getFunction(entry).invoke(result, arguments, options);
    }

    /** A change to the JDK's private fields. */
    public interface Change {
        /** Throws if this JDK lacks the fields. */
        void make() throws ReflectiveOperationException;
    }
}
