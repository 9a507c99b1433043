# Uses a class whose source git ignores.
echo 'class LocalBase {}' >src/main/java/LocalBase.java
echo 'class Derived extends LocalBase {}' >src/main/java/Derived.java
gradle build
