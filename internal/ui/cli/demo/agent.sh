# Stands in for a coding agent. It gets one step right, one right at the second
# try, and one wrong, and it reports success every time.
prompt=$(cat)
case $RALPH_STEP in
1.1) echo 'echo $(($1 - $2))' >ops/sub.sh ;;
1.2)
	case $prompt in
	*"came back"*) echo 'echo $(($1 * $2))' >ops/mul.sh ;;
	*) echo 'echo $(($1 + $2))' >ops/mul.sh ;;
	esac
	;;
1.3) echo 'echo $(($1 * 2))' >ops/add.sh ;;
esac
echo 'RALPH_USAGE: {"cost_usd": 0}' # it calls no model
echo "Done. All tests pass."
