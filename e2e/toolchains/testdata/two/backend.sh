sed -i s/hello/bye/ backend/greet.go
