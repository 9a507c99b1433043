public class Greeter {
    static String greet(String name) {
        return "hello " + name;
    }
}
