# Put your host's name here and in nginx.conf, and its certificate in /etc/lsq. Then: docker compose up --build -d

x-replica: &replica
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    LSQ_SERVE_AS: https://stats.example.edu/lsq/
  # The replicas share nginx's loopback, so nothing but nginx can reach them.
  network_mode: service:nginx
  mem_limit: 4g
  restart: unless-stopped

services:
  nginx:
    image: nginx:stable
    ports: ["443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - /etc/lsq:/etc/lsq:ro
    restart: unless-stopped
  first:
    <<: *replica
    command: ["--port", "8501"]
  second:
    <<: *replica
    command: ["--port", "8502"]
