# Usage: sh calc.sh OPERATION A B
operation=$1
shift
. "./ops/$operation.sh"
