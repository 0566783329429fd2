FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/gameserver \
 && /opt/gameserver/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[cluster]'

FROM python:3.11-slim
COPY --from=build /opt/gameserver /opt/gameserver
RUN useradd --uid 10001 gameserver && install -d -o gameserver /data
USER 10001
# Without --database, the SQLite file is here.
WORKDIR /data
ENV PATH=/opt/gameserver/bin:$PATH GAMESERVER_HOST=0.0.0.0 GAMESERVER_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=20s \
  CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/readyz')"]
CMD ["gameserver", "serve"]
