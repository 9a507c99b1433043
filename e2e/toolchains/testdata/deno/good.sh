echo 'export const farewell = () => "bye";' >>greet.ts
