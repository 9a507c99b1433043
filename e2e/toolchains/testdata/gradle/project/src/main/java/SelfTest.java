import java.nio.file.Files;

public class SelfTest {
    public static void main(String[] args) throws Exception {
        // Java's temporary folder does not follow TMPDIR.
        Files.delete(Files.createTempDirectory("greeter"));
        if (!Greeter.greet("you").equals("hello you")) {
            throw new AssertionError(Greeter.greet("you"));
        }
    }
}
