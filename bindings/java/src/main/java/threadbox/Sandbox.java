// SPDX-License-Identifier: MIT
package threadbox;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Set;

/**
 * All that binds a thread, taken together.
 *
 * @param promises what all of its layers promise
 * @param name the name of the innermost layer that has one, or ""
 * @param mode the strictest mode: "kill", "deny" or "complain"
 * @param layers the number of the thread's own layers, scopes included
 * @param scopes the number of open scopes
 * @param ceilings the number of process ceilings
 * @param inherit whether new threads and processes are confined too
 * @param hasRules whether any layer has rules
 * @param learning whether this is a learning run
 */
public record Sandbox(Set<String> promises, String name, String mode, int layers, int scopes,
        int ceilings, boolean inherit, boolean hasRules, boolean learning) {

    // The layout of struct threadbox_sandbox.
    private static final int SIZE = 416;
    private static final int PROMISES_SIZE = 64;
    private static final int NAME_SIZE = 256;
    private static final int MODE_SIZE = 16;

    static Optional<Sandbox> current() {
        ByteBuffer fields = ByteBuffer.allocate(SIZE).order(ByteOrder.nativeOrder());
        if (Library.current(fields.array()) == 0) {
            return Optional.empty();
        }
        String words = text(fields, PROMISES_SIZE);
        return Optional.of(new Sandbox(words.isEmpty() ? Set.of() : Set.of(words.split(" ")),
            text(fields, NAME_SIZE), text(fields, MODE_SIZE),
            fields.getInt(), fields.getInt(), fields.getInt(),
            fields.get() != 0, fields.get() != 0, fields.get() != 0));
    }

    /** Counts the calling thread's own layers, at less cost than describing them. */
    static int countLayers() {
        ByteBuffer fields = ByteBuffer.allocate(SIZE).order(ByteOrder.nativeOrder());
        return Library.current(fields.array()) == 0 ? 0
            : fields.getInt(PROMISES_SIZE + NAME_SIZE + MODE_SIZE);
    }

    private static String text(ByteBuffer fields, int size) {
        byte[] bytes = new byte[size];
        fields.get(bytes);
        String padded = new String(bytes, StandardCharsets.UTF_8);
        return padded.substring(0, padded.indexOf('\0'));
    }
}
