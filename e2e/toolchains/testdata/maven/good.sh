echo 'class Column {}' >src/main/java/Column.java
