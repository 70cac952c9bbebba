// SPDX-License-Identifier: MIT
package threadbox.test;

import javax.swing.JFrame;
import javax.swing.JLabel;
import threadbox.Threadbox;

/** Opens the first window from a confined thread. */
final class Window {
    private Window() { }

    public static void main(String[] args) {
        Threadbox.permissions("unix rpath threading");
        JFrame frame = new JFrame();
        frame.add(new JLabel("Threadbox"));
        frame.pack();
        frame.setVisible(true);
        System.out.println("showing " + frame.isShowing());
        System.exit(0);
    }
}
