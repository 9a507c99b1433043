static class Greeter
{
    public static string Greet() => "hello";
}
