// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.file.Files;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import threadbox.Scope;
import threadbox.Threadbox;

@SuppressWarnings("try")
class ScopeTest {
    @Test
    void bindsUntilClosed() throws Exception {
        try (Scope scope = Threadbox.scope(Support.denying("").build())) {
            Support.assertRefused(() -> Files.readString(Support.DATA));
        }
        assertFalse(Files.readString(Support.DATA).isEmpty());
    }

    @Test
    void cannotWiden() {
        try (Scope scope = Threadbox.scope("rpath")) {
            Support.assertFails(Support.EPERM, "net", () -> Threadbox.scope("net"));
        }
        assertEquals(Optional.empty(), Threadbox.current());
    }

    @Test
    void closesInnermostFirstAndOnce() {
        try (Scope outer = Threadbox.scope("rpath"); Scope inner = Threadbox.scope("")) {
            Support.assertFails(Support.EINVAL, "innermost first", outer::close);
            assertEquals(2, Threadbox.current().orElseThrow().scopes());
            inner.close();
            inner.close();
            assertEquals(1, Threadbox.current().orElseThrow().scopes());
        }
    }

    @Test
    void closesOnlyOnItsThread() throws Exception {
        try (Scope scope = Threadbox.scope("threading")) {
            Support.onThread(() -> Support.assertFails(Support.EINVAL, "there", scope::close));
            assertEquals(1, Threadbox.current().orElseThrow().scopes());
        }
    }
}
