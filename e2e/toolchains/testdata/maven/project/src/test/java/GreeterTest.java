public class GreeterTest {
    @org.junit.Test
    public void greets() {
        org.junit.Assert.assertEquals("hello", Greeter.greet());
    }
}
