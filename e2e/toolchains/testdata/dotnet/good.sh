echo 'class Column {}' >src/Column.cs
