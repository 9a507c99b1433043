sum=$(sh calc.sh add 7 2)
[ "$sum" = 9 ] || { echo "add 7 2 gave $sum, not 9"; exit 1; }
